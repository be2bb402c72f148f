//! A newer libsqlite3-sys, under the version that matrix-sdk asks for.

pub use newer::*;
