// Takes the semver crate through parsing, matching and printing.
use semver::{Version, VersionReq};

fn main() {
    let wanted = VersionReq::parse(">=1.2, <2").unwrap();
    for text in ["1.4.0", "1.5.0-beta.1+linux"] {
        let version = Version::parse(text).unwrap();
        println!("{} matches {}: {}", version, wanted, wanted.matches(&version));
    }
}
