// panic NAME: panics in the way named.
use std::hint::black_box;

#[inline(never)]
fn reserve(name: &str) {
    match name {
        "formatted" => panic!("wanted {} units, only {} in stock", black_box(9), black_box(2)),
        "literal" => panic!("the shelf fell down"),
        _ => drop(black_box(vec![1, 2])[black_box(7)]),
    }
}

fn main() {
    reserve(&std::env::args().nth(1).unwrap());
}
