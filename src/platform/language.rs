//! The source languages, and what gives each away.

use strum::{IntoStaticStr, VariantNames};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    C,
    Cpp,
    Fortran,
}

impl Language {
    pub(crate) fn mentioned_in(producer: &str) -> Option<Self> {
        if producer.contains("GNU C++") {
            Some(Self::Cpp)
        } else if producer.contains("GNU C") {
            Some(Self::C)
        } else if producer.contains("flang") || producer.contains("Flang") {
            Some(Self::Fortran)
        } else {
            // "Arm C/C++/Fortran Compiler" names all three.
            (producer.contains("Fortran") && !producer.contains("C++")).then_some(Self::Fortran)
        }
    }

    /// The language of a source file. A `.h` can be either C or C++, so it has none.
    pub fn of_file(path: &str) -> Option<Self> {
        let (_, extension) = path.rsplit_once('.')?;
        if extension == "C" {
            return Some(Self::Cpp);
        }
        // This is asked of every file under the source roots, so it does not allocate.
        let mut buffer = [0; 3];
        let lowered = buffer.get_mut(..extension.len())?;
        lowered.copy_from_slice(extension.as_bytes());
        lowered.make_ascii_lowercase();
        match str::from_utf8(lowered).ok()? {
            "c" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "tcc" | "tpp" | "ipp" | "inl"
            | "cu" => Some(Self::Cpp),
            "f" | "for" | "f77" | "f90" | "f95" | "f03" | "f08" | "f18" | "fpp" => {
                Some(Self::Fortran)
            }
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}
