mod shop {
    pub struct Till<T>(pub T);

    pub trait Open {
        fn open(&self);
    }

    impl<T> Open for Till<T> {
        #[inline(never)]
        fn open(&self) {
            unsafe { *std::hint::black_box(8 as *mut u8) = 1 }; // in open
        }
    }

    #[inline(always)]
    pub fn pay(till: &dyn Open) {
        till.open(); // in pay
    }
}

fn main() {
    shop::pay(std::hint::black_box(&shop::Till(1u8))); // in main
    std::hint::black_box(0);
}
