//! Panics under iterators and maps, with 64 copies of each generic function and 8 waiting threads.
use std::collections::{BTreeMap, HashMap};
use std::sync::{mpsc, Arc, Mutex};
use std::{thread, time::Duration};

#[derive(Clone, Debug, Default, Hash, PartialEq, Eq, PartialOrd, Ord)]
struct Account<const N: usize>(String, Vec<u32>);

fn settle<const N: usize>(next: &[fn(&[u32]) -> u32], amounts: &[u32]) -> u32 {
    let mut by_name: HashMap<Account<N>, Vec<u32>> = HashMap::new();
    for amount in amounts {
        by_name.entry(Account(amount.to_string(), vec![])).or_default().push(*amount);
    }
    let sorted: BTreeMap<_, _> = by_name.into_iter().collect();
    sorted.values().flat_map(|values| next.iter().map(move |step| step(values))).sum()
}

macro_rules! steps {
    ($($n:literal)*) => {
        [$((|amounts| settle::<$n>(&[|values| values[$n / 63]], amounts)) as fn(&[u32]) -> u32),*]
    };
}

fn main() {
    let (_sender, receiver) = mpsc::channel::<u32>();
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..8 {
        let receiver = receiver.clone();
        thread::spawn(move || receiver.lock().unwrap().iter().map(|n| n * 2).sum::<u32>());
    }
    thread::sleep(Duration::from_millis(200));
    let steps = steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
        32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63);
    println!("{}", settle::<64>(&steps, &[1, 2, 3]));
}
