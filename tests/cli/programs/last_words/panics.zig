// Panics in the way that its argument names.
const std = @import("std");

var three: usize = 3;

noinline fn literal() void {
    if (three == 3) @panic("disk is gone");
}
noinline fn formatted() void {
    if (three == 3) std.debug.panic("disk {d} is gone", .{three});
}
noinline fn bounds() void {
    const items = [_]u8{ 1, 2 };
    three = items[three];
}
noinline fn overflow() void {
    three -= 4;
}
noinline fn asserted() void {
    std.debug.assert(three == 4);
}
noinline fn print_then_abort() void {
    std.debug.print("thread 1 panic: harmless\n", .{});
    if (three == 3) std.process.abort();
}
noinline fn segfault() void {
    three = @as(*volatile usize, @ptrFromInt(three + 5)).*;
}

pub fn main() void {
    const name = std.mem.span(std.os.argv[1]);
    inline for (.{ "literal", "formatted", "bounds", "overflow", "asserted", "print_then_abort", "segfault" }) |bug|
        if (std.mem.eql(u8, name, bug)) @field(@This(), bug)();
}
