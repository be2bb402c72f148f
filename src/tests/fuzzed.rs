//! What the fuzzers found stays mended, and their seeds stay good.

use std::fs;
use std::path::Path;

#[test]
fn each_find_and_seed_passes_its_target() {
    let mut inputs = 0;
    for target in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz")).unwrap().map(Result::unwrap)
    {
        for input in fs::read_dir(target.path()).unwrap().map(Result::unwrap) {
            println!("{}", input.path().display());
            crate::fuzz::run(target.file_name().to_str().unwrap(), &fs::read(input.path()).unwrap());
            inputs += 1;
        }
    }
    assert!(inputs > 0);
}
