int library_level = 1;
__thread int library_depth;

void change_library(int depth);

void change_library(int depth)
{
    library_level = 5;
    library_depth = depth;
}
