// Throws in the way that its argument names. With --DRT-trapExceptions=0 that ends in abort().
module errors;

import core.stdc.stdlib : abort;

__gshared int three = 3;

void plain() { assert(three == 4); }
void explained() { assert(three == 4, "no room"); }
void bounds() { int[] items = [1, 2]; three = items[three]; }
void thrown() { if (three) throw new Exception("disk is gone"); }
void caught_then_abort()
{
    try
        thrown();
    catch (Exception)
        abort();
}

void main(string[] arguments)
{
    static foreach (bug; ["plain", "explained", "bounds", "thrown", "caught_then_abort"])
        if (arguments[1] == bug)
            mixin(bug ~ "();");
}
