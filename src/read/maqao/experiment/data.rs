//! MAQAO's data files: a Lua table up to version 2.18, then JSON with trailing commas.

use serde_json::{Map, Value};

use crate::read::folder::Folder;
use crate::read::maqao::damage::Damage;

/// A loop nest of 64 levels with its source regions.
const MAX_DEPTH: usize = 100;

/// The name that `stem` has in this folder's version of MAQAO.
pub fn file_named(folder: &Folder, stem: &str) -> Option<String> {
    let mut names = ["json", "lua"]
        .into_iter()
        .map(|extension| format!("{stem}.{extension}"));
    names.find(|name| folder.has(name))
}

/// Both forms give the same shape: `name = {...}` is `{"name": {...}}`.
pub fn read(folder: &Folder, file: &str, damage: &mut Damage) -> Option<Value> {
    damage.read(folder, file, parse)
}

fn parse(text: &str) -> Option<Value> {
    if text.trim_start().starts_with('{') {
        // The parser recurses without a limit of its own.
        return is_shallow(text).then(|| json5::from_str(text).ok())?;
    }
    let mut lua = Lua { rest: text };
    let value = lua.fields(0)?;
    (lua.rest.is_empty() && value.is_object()).then_some(value)
}

/// Counts brackets outside strings. Comments and single quotes could hide some, and MAQAO writes
/// neither.
fn is_shallow(json: &str) -> bool {
    let (mut depth, mut is_in_string) = (0_usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'{' | b'[' if depth < MAX_DEPTH => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b'{' | b'[' | b'\'' | b'/' => return false,
            _ => {}
        }
    }
    true
}

/// Reads literals only, and runs nothing.
struct Lua<'a> {
    rest: &'a str,
}

impl<'a> Lua<'a> {
    fn eat(&mut self, symbol: char) -> bool {
        self.rest = self.rest.trim_start();
        while let Some(comment) = self.rest.strip_prefix("--") {
            self.rest = comment
                .split_once('\n')
                .map_or("", |(_, rest)| rest.trim_start());
        }
        let rest = self.rest.strip_prefix(symbol);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Up to a `}` or the end: an object if any field has a key, else an array.
    fn fields(&mut self, depth: usize) -> Option<Value> {
        let (mut object, mut array) = (Map::new(), Vec::new());
        loop {
            while self.eat(',') || self.eat(';') {}
            if self.rest.is_empty() || self.rest.starts_with('}') {
                return Some(if object.is_empty() {
                    array.into()
                } else {
                    object.into()
                });
            }
            let is_bracketed = self.eat('[');
            let first = self.value(depth)?;
            if is_bracketed && !self.eat(']') {
                return None;
            }
            if self.eat('=') {
                let key = match first {
                    Value::String(name) => name,
                    Value::Number(number) => number.to_string(),
                    // As text, a table in a key in a key would double its escapes at each level.
                    _ => return None,
                };
                object.insert(key, self.value(depth)?);
            } else {
                array.push(first);
            }
        }
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        if self.eat('{') {
            let table = (depth < MAX_DEPTH).then(|| self.fields(depth + 1))??;
            return self.eat('}').then_some(table);
        }
        if let Some(quote) = ['"', '\''].into_iter().find(|&quote| self.eat(quote)) {
            return self.string(quote).map(Value::from);
        }
        let word = self.word()?;
        Some(word.parse().map_or_else(|_| word.into(), Value::Number))
    }

    fn word(&mut self) -> Option<&'a str> {
        let ends = |c: char| !c.is_ascii_alphanumeric() && !"_.+-".contains(c);
        let word;
        (word, self.rest) = self
            .rest
            .split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        (!word.is_empty()).then_some(word)
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let mut string = String::new();
        let mut chars = self.rest.chars();
        loop {
            string.push(match chars.next()? {
                c if c == quote => break,
                '\\' => chars.next().map(|c| if c == 'n' { '\n' } else { c })?,
                c => c,
            });
        }
        self.rest = chars.as_str();
        Some(string)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn as_lua(value: &Value) -> String {
        let fields: Vec<_> = match value {
            Value::Array(items) => items.iter().map(as_lua).collect(),
            Value::Object(map) => map
                .iter()
                .map(|(k, v)| format!("[\"{k}\"] = {}", as_lua(v)))
                .collect(),
            other => return other.to_string(),
        };
        format!("{{\n{},}}", fields.join(",\n"))
    }

    fn values() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<i32>().prop_map(Value::from),
            "[a-z\"\\\\{},=\né ]{0,8}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 24, 4, |inner| {
            let object = prop::collection::btree_map("[a-z_ ]{1,4}", inner.clone(), 1..4);
            prop_oneof![
                prop::collection::vec(inner, 0..4).prop_map(Value::from),
                object.prop_map(|map| Value::Object(map.into_iter().collect())),
            ]
        })
    }

    #[test]
    fn json_may_have_trailing_commas_and_raw_tabs() {
        assert_eq!(
            parse("{\"a\": [1, \"\t\",],}"),
            Some(serde_json::json!({"a": [1, "\t"]}))
        );
    }

    #[test]
    fn lua_may_have_comments_and_single_quotes() {
        let value = parse("-- a = 1\nb = '--x \"y\"'\nc = {\n--  {},\n}\n-- end");
        assert_eq!(value, Some(serde_json::json!({"b": "--x \"y\"", "c": []})));
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert_eq!(parse(&format!("a = {}", "{".repeat(100_000))), None);
        assert_eq!(parse(&format!("{{\"a\": {}", "[".repeat(100_000))), None);
    }

    #[test]
    fn a_table_is_no_key() {
        assert_eq!(parse("a = {{b = 1} = 1}"), None);
        assert_eq!(parse("[2] = 1"), Some(serde_json::json!({"2": 1})));
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn lua_reads_back_whole_or_not_at_all(value in values(), cut in any::<prop::sample::Index>()) {
            let text = format!("_report = {{ a = {} }}", as_lua(&value));
            prop_assert_eq!(parse(&text), Some(serde_json::json!({"_report": {"a": value}})));
            let start = &text[..text.floor_char_boundary(cut.index(text.len()))];
            prop_assert_eq!(parse(start), None);
        }
    }
}
