// Passes over a grid with OpenMP. The argument chooses the bug, which strikes in whichever thread
// gets its cell.
#include <cassert>
#include <string>

enum { SIZE = 64 };
double cells[SIZE], *rows[SIZE];

void smooth()
{
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < SIZE; i++)
        *rows[i] /= 2;
}

static double weight(double cell)
{
    assert(cell >= 0);
    return cell * cell;
}

double energy()
{
    double sum = 0;
#pragma omp parallel for num_threads(4) reduction(+ : sum)
    for (int i = 0; i < SIZE; i++)
        sum += weight(cells[i]);
    return sum;
}

void accumulate()
{
#pragma omp parallel num_threads(4)
#pragma omp single
    for (int i = 0; i < SIZE; i++) {
#pragma omp task
        *rows[i] += i;
    }
}

int main(int, char **argv)
{
    std::string bug = argv[1];
    for (int i = 0; i < SIZE; i++)
        rows[i] = i == 50 ? nullptr : &cells[i];
    cells[40] = -1;
    if (bug == "null-in-loop")
        smooth();
    if (bug == "fault-in-task")
        accumulate();
    return energy();
}
