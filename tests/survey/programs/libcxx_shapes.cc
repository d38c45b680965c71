// Shapes, for a build with libc++ and libc++abi linked statically. The argument chooses the bug.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

struct Shape;
void (*observer)(const Shape &);

struct Shape {
    Shape()
    {
        if (observer)
            observer(*this);
    }
    virtual double area() const = 0;
};

struct Square : Shape {
    double area() const override
    {
        return corners[2] * corners[2];
    }
    double corner(size_t index) const
    {
        return corners.at(index);
    }
    void scale(double factor)
    {
        if (factor < 0)
            throw std::invalid_argument("negative factor");
        for (double &each : corners)
            each *= factor;
    }

    std::vector<double> corners{0, 1, 1, 0};
};

static void describe(const Shape &shape)
{
    printf("area %f\n", shape.area());
}

int main(int, char **argv)
{
    std::string bug = argv[1];
    if (bug == "pure-virtual")
        observer = describe;
    Square square;
    square.scale(bug == "thrown" ? -1 : 2);
    return square.corner(bug.size());
}
