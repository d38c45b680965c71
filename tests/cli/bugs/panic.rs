// panic NAME: panics in the way named.
use std::{env, panic, process, ptr, thread};

fn opaque<T: Copy>(value: T) -> T {
    unsafe { ptr::read_volatile(&value) }
}

struct Ledger;
impl Drop for Ledger {
    fn drop(&mut self) {
        panic!("the ledger is not balanced"); // in drop
    }
}

struct Guard;
impl Drop for Guard {
    fn drop(&mut self) {
        give_up();
    }
}

#[inline(never)]
extern "C" fn callback() {
    if opaque(true) {
        panic!("no customer {}", opaque(7)); // in callback
    }
}

#[inline(never)]
fn give_up() {
    process::abort();
}

#[inline(never)]
fn reserve(name: &str) {
    match name {
        "formatted" => panic!("wanted {} units, only {} in stock", opaque(9), opaque(2)), // in formatted
        "literal" => panic!("the shelf fell down"), // in literal
        "index" => drop(opaque(&vec![1, 2])[opaque(7)]), // in index
        "unwrap" => opaque(None::<()>).unwrap(), // in unwrap
        "long" => panic!("{}", "very ".repeat(opaque(200)) + "long"), // in long
        "any" => panic::panic_any(opaque(42)), // in any
        "double" => {
            let _ledger = Ledger;
            panic!("row {} is bad", opaque(7)); // in double
        }
        "double_literal" => {
            let _ledger = Ledger;
            panic!("a row is bad"); // in double_literal
        }
        "guarded" => {
            let _guard = Guard;
            reserve("formatted");
        }
        "callback" => opaque(callback as extern "C" fn())(),
        "allocation" => drop(opaque(&Vec::<u8>::with_capacity(opaque(1 << 60)))),
        "caught" => {
            let _ = panic::catch_unwind(|| reserve("formatted"));
            give_up();
        }
        "caught_then_double" => {
            let _ = panic::catch_unwind(|| reserve("formatted"));
            reserve("double");
        }
        "joined" => {
            let _ = thread::spawn(|| reserve("formatted")).join();
            give_up();
        }
        _ => give_up(),
    }
}

fn main() {
    match env::args().nth(2).as_deref() {
        Some("silent_hook") => panic::set_hook(Box::new(|_| ())),
        Some("aborting_hook") => panic::set_hook(Box::new(|info| {
            eprintln!("{}", info);
            give_up()
        })),
        _ => (),
    }
    reserve(&env::args().nth(1).unwrap());
}
