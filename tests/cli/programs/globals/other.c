static volatile double limit;

void change_other(void);

void change_other(void)
{
    limit = 0.5;
}
