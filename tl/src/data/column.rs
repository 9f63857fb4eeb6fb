//! Gives each distinct value of a column a key of 32 bits.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tl_frontend::{Domain, Value};

/// A number below this, as most ids are, is its own key, so reading it needs no look-up.
const SMALL: u32 = 1 << 26;

/// The distinct values of a column.
#[derive(Default)]
pub(super) struct Column {
    entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub value: Value,
    pub key: u32,
    /// Where it first occurs.
    pub line: u64,
}

impl Column {
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|entry| &entry.value)
    }

    pub fn value_of(&self, key: u32) -> Option<&Value> {
        self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    pub fn has_names(&self) -> bool {
        self.values().any(|value| matches!(value, Value::Name(_)))
    }

    /// The first name that may be meant as an integer, and its line: any name if they are the fewer, else
    /// one such as `1.0`.
    pub fn doubtful_name(&self) -> Option<(&str, u64)> {
        let names = self.entries.iter().filter_map(|entry| match &entry.value {
            Value::Name(name) => Some((name.as_str(), entry.line)),
            Value::Number(_) => None,
        });
        let are_fewer = 2 * names.clone().count() <= self.entries.len();
        let is_whole = |name: &str| name.contains('.') && name.parse().is_ok_and(|number: f64| number.fract() == 0.0);
        names.filter(|(name, _)| are_fewer || is_whole(name)).min_by_key(|&(_, line)| line)
    }

    /// A table from each key to its value's position in the domain, or the first value that has none.
    pub fn positions(&self, domain: &Domain) -> Result<Vec<u32>, &Entry> {
        // Most of the table may be gaps, whose pages are never touched.
        let mut table = vec![0; self.entries.iter().map(|entry| entry.key as usize + 1).max().unwrap_or(0)];
        let mut outside = Vec::new();
        for entry in &self.entries {
            match domain.position(&entry.value) {
                Some(position) => table[entry.key as usize] = position as u32,
                None => outside.push(entry),
            }
        }
        outside.into_iter().min_by_key(|entry| entry.line).map_or(Ok(table), Err)
    }
}

/// A column that is being read.
#[derive(Default)]
pub(super) struct Numbering {
    pub column: Column,
    /// A bit for each small number that has occurred.
    small: Vec<u64>,
    /// The keys from `SMALL` up.
    others: FxHashMap<SmallVec<[u8; 16]>, u32>,
    /// The bytes of their texts.
    text: usize,
}

impl Numbering {
    /// The key of the value that a field spells, unless the field is not text.
    pub fn key(&mut self, field: &[u8], line: u64) -> Option<u32> {
        if let Some(key) = small_number(field) {
            let (word, bit) = ((key / u64::BITS) as usize, 1 << (key % u64::BITS));
            if word >= self.small.len() {
                self.small.resize(word + 1, 0);
            }
            if self.small[word] & bit == 0 {
                self.small[word] |= bit;
                self.column.entries.push(Entry { value: Value::Number(key.into()), key, line });
            }
            return Some(key);
        }
        if let Some(&key) = self.others.get(field) {
            return Some(key);
        }
        let text = str::from_utf8(field).ok().filter(|text| !text.contains('\0'))?;
        let key = SMALL + self.others.len() as u32;
        self.column.entries.push(Entry { value: Value::from_text(text), key, line });
        self.others.insert(field.into(), key);
        self.text += field.len();
        Some(key)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let hashed = self.others.capacity() * size_of::<(SmallVec<[u8; 16]>, u32)>();
        size_of_val(&*self.column.entries) + size_of_val(&*self.small) + hashed + 2 * self.text
    }

    /// The column in about ascending order, in which searches of a domain stay in the cache.
    pub fn finish(mut self) -> Column {
        self.column.entries.sort_by_cached_key(|entry| match &entry.value {
            Value::Number(number) => (false, *number, None),
            Value::Name(name) => (true, 0, name.bytes().chain(std::iter::repeat(0)).next_array::<16>()),
        });
        self.column
    }
}

/// Agrees with [`Value::from_text`], for which `007` is a name.
fn small_number(field: &[u8]) -> Option<u32> {
    if matches!(field, [] | [b'0', _, ..]) {
        return None;
    }
    field.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + u32::from(digit - b'0')).filter(|&number| number < SMALL)
    })
}
