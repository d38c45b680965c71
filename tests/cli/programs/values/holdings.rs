// Crashes with Rust's strings, vectors, slices, enums and smart pointers in scope.
use std::cell::Cell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Debug;
use std::hint::black_box;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

#[allow(dead_code)]
enum Shape {
    Empty,
    Circle(f64),
    Box { width: u32, height: u32 },
}

#[allow(dead_code)]
#[derive(Clone, Copy)]
enum Level {
    Low,
    High,
}

struct Point {
    x: i32,
    y: i32,
}

#[inline(never)]
fn hold(title: &str, slice: &[u16], point: &Point) -> i32 {
    let owned = String::from("żółw");
    let numbers = vec![1i64, -2, 3];
    let words = vec![String::from("one"), String::from("two")];
    let (empty, circle) = (Shape::Empty, Shape::Circle(2.5));
    let rectangle = Shape::Box { width: 3, height: 4 };
    let level = Level::High;
    let (some, none): (Option<u8>, Option<String>) = (Some(7), None);
    let niche = Some(String::from("niche"));
    let vast: Option<u128> = Some(1 << 100);
    let failed: Result<u8, &str> = Err("no");
    let boxed = Box::new(Point { x: 5, y: 6 });
    let (counted, atomic) = (Rc::new(11u32), Arc::new(String::from("shared")));
    let array = [1u8, 2];
    let (wide_text, wide_slice): (Rc<str>, Arc<[i32]>) = ("both".into(), [1, 2].into());
    let (wide_object, sized): (Arc<dyn Debug>, _) = (Arc::new(1u128), Rc::new([3u8, 4]));
    let (map, set) = (HashMap::from([(1, "one")]), (0..100).collect::<HashSet<u16>>());
    let mut ring = VecDeque::from([1, 2]);
    ring.push_front(0);
    let (owned_path, cell) = (PathBuf::from("/a/b"), Cell::new(3));
    let path = owned_path.parent().unwrap();
    black_box((&wide_text, &wide_slice, &wide_object, &sized, &map, &set, &ring, &path, &cell));
    black_box((&owned, &numbers, &words, &empty, &circle, &rectangle, &level, &some, &none, &niche));
    black_box((&vast, &failed, &boxed, &counted, &atomic, &array, title, slice));
    unsafe { std::ptr::read_volatile(black_box(16usize) as *const i32) + point.x + point.y }
}

fn main() {
    hold("title", &[10, 20], &Point { x: 1, y: -2 });
}
