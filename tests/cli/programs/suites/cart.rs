// Tests for Rust's harness. The kernel's 15 bytes do not tell their names apart.
#[cfg(test)]
mod cart_of_the_shop {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
    static IS_WAITING: AtomicBool = AtomicBool::new(false);

    fn crash() {
        unsafe { std::ptr::write_volatile(8 as *mut i32, 0) }
    }
    fn await_other() {
        while !IS_WAITING.load(SeqCst) {
            std::thread::yield_now();
        }
    }
    #[test]
    fn pair_waits() {
        IS_WAITING.store(true, SeqCst);
        loop {
            std::thread::park();
        }
    }
    #[test]
    fn pair_crashes() {
        await_other();
        crash();
    }
    #[test]
    fn alone() {
        crash();
    }
    #[test]
    fn in_thread() {
        std::thread::Builder::new().name("worker".into()).spawn(crash).unwrap().join().unwrap();
    }
    #[test]
    fn unsure() {
        await_other();
        std::thread::spawn(crash).join().unwrap();
    }
    #[test]
    fn helper() {
        std::process::Command::new(std::env::var("HELPER").unwrap()).status().unwrap();
    }
}
