// Statics, and a frame with the standard containers.
use std::cell::Cell;
use std::hint::black_box;

mod shop {
    pub static mut LIMIT: u32 = 1;
    pub static OWNER: &str = "ada";
}

thread_local!(static DEPTH: Cell<u32> = const { Cell::new(0) });

#[inline(never)]
fn pay(names: &Vec<String>, discount: &Option<Box<u32>>) {
    unsafe { black_box(8 as *mut u8).write_volatile(1) };
    black_box((names, discount));
}

fn main() {
    unsafe { black_box(std::ptr::addr_of_mut!(shop::LIMIT)).write(6) };
    black_box(&shop::OWNER);
    DEPTH.with(|depth| black_box(depth).set(77));
    pay(&vec!["tea".to_string()], &Some(Box::new(5)));
}
