module stock;

struct Shelf {
    int* items;
    int count(int row) const { return items[row]; }
}

int survey(T)(T row)
{
    Shelf shelf;
    auto look = (int at) => shelf.count(at);
    return look(row);
}

int main() { return survey(1); }
