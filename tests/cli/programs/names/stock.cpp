static int *volatile items;

namespace {
__attribute__((noinline)) int count()
{
    return *items;
}
}

static int survey(int rows)
{
    int sum = 0;
    auto look = [](int row) { return count() + row; };
#pragma omp parallel num_threads(1)
    sum = look(rows);
    return sum;
}

int main()
{
    return survey(1);
}
