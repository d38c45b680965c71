// A scanner of numbers. The argument chooses the bug.
const std = @import("std");

const Scanner = struct {
    text: []const u8,
    value: u8 = 0,

    fn peek(self: *Scanner, ahead: usize) u8 {
        return self.text[ahead];
    }

    fn addDigit(self: *Scanner, digit: u8) void {
        self.value = self.value * 10 + (digit - '0');
    }

    fn closing(self: *Scanner) usize {
        return std.mem.indexOfScalar(u8, self.text, ')').?;
    }

    fn expect(self: *Scanner, wanted: u8) void {
        if (self.text[0] != wanted) std.debug.panic("expected {d}, found {d}", .{ wanted, self.text[0] });
    }

    fn remember(self: *Scanner, slot: *volatile u8) void {
        slot.* = self.value;
    }
};

pub fn main() u8 {
    const bug = std.mem.span(std.os.argv[1]);
    var scanner = Scanner{ .text = if (std.mem.eql(u8, bug, "overflow")) "789" else "78" };
    for (scanner.text) |digit| scanner.addDigit(digit);
    if (std.mem.eql(u8, bug, "null")) return @truncate(scanner.closing());
    if (std.mem.eql(u8, bug, "panic")) scanner.expect(')');
    if (std.mem.eql(u8, bug, "fault")) scanner.remember(@ptrFromInt(bug.len));
    return scanner.peek(bug.len);
}
