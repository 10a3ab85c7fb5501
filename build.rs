fn main() {
    // The migrations are compiled into the binary, and Cargo does not otherwise notice a new one.
    println!("cargo:rerun-if-changed=migrations");
}
