//! The files of the folder `rules`, as `build.rs` embeds them.

use crate::yaml::Document;
use crate::yaml::Tree::{self, List, Map, Scalar};

pub struct File {
    /// Inside the folder.
    pub path: &'static str,
    pub text: &'static str,
    /// Without a rule's tests.
    tree: Tree,
}

pub static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

impl File {
    /// Our tests distrust it, and so put its text through the checks that a project's file gets.
    pub fn document(&self, is_trusted: bool) -> Document {
        let name = format!("built-in rules/{}", self.path);
        Document::new(name, self.text, is_trusted).parsed_as(is_trusted.then_some(self.tree))
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Debug;

    use serde::de::DeserializeOwned;

    use super::*;
    use crate::rule::spec::{RuleSpec, SharedSpec};
    use crate::rule::{FamilySpec, ToolchainsSpec};
    use crate::yaml::Ordered;

    fn assert_alike<T: DeserializeOwned + Debug>(file: &File, strip: fn(T) -> T) {
        let read = |is_trusted| format!("{:#?}", strip(file.document(is_trusted).parse().unwrap()));
        assert_eq!(read(true), read(false), "{}", file.path);
    }

    #[test]
    fn each_tree_reads_as_its_text_does() {
        for file in FILES {
            match file.path {
                "families.yaml" => assert_alike::<Ordered<FamilySpec>>(file, |spec| spec),
                "shared.yaml" => assert_alike::<SharedSpec>(file, |spec| spec),
                "toolchains.yaml" => assert_alike::<ToolchainsSpec>(file, |spec| spec),
                _ => assert_alike(file, |spec| RuleSpec {
                    tests: Vec::new(),
                    ..spec
                }),
            }
        }
    }
}
