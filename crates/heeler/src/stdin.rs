//! What another program pipes in.

use std::io::{self, Read};

/// Its first bytes. The rest is read too, so that the program meets no closed pipe.
pub fn head(bytes: u64) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    io::stdin().take(bytes).read_to_end(&mut head)?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    Ok(head)
}
