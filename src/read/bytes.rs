//! Little-endian fields, read in place. Every read is checked, so no size in a file is trusted.

#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(length).ok()?)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f64(&mut self) -> Option<f64> {
        self.array().map(f64::from_le_bytes)
    }

    pub fn words(&mut self, count: u64) -> Option<Words<'a>> {
        Some(Words::of(self.take(count.checked_mul(8)?)?))
    }

    /// The bytes that follow their 32-bit length.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.take(length.into())
    }

    /// A string that follows its padded length.
    pub fn string(&mut self) -> Option<String> {
        let bytes = Bytes(self.counted()?).until_nul();
        Some(String::from_utf8_lossy(bytes).into_owned())
    }

    pub fn until_nul(self) -> &'a [u8] {
        &self.0[..memchr::memchr(0, self.0).unwrap_or(self.0.len())]
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*array)
    }
}

/// 64-bit words that need not be aligned.
#[derive(Clone, Copy, Default)]
pub struct Words<'a>(&'a [[u8; 8]]);

impl<'a> Words<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self(bytes.as_chunks().0)
    }

    pub fn get(self, index: usize) -> Option<u64> {
        self.0.get(index).copied().map(u64::from_le_bytes)
    }

    /// The last word is number 1.
    pub fn get_from_end(self, number: usize) -> Option<u64> {
        self.get(self.0.len().checked_sub(number)?)
    }

    pub fn iter(self) -> impl Iterator<Item = u64> + 'a {
        self.0.iter().copied().map(u64::from_le_bytes)
    }
}
