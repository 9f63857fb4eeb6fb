//! Numbers the distinct values of a column as they are read.

use rustc_hash::FxHashMap;
use tl_frontend::Value;

/// Numbers below this, the usual ids, are looked up by position, which is far quicker than hashing.
const SMALL: usize = 1 << 24;

const UNSEEN: u32 = u32::MAX;

/// The distinct values of a column, in the order in which they first occur.
#[derive(Default)]
pub(super) struct Column {
    pub values: Vec<Value>,
    /// The line on which each first occurs.
    pub lines: Vec<u64>,
}

/// Gives each value its position in a [`Column`].
#[derive(Default)]
pub(super) struct Numbering {
    pub column: Column,
    small: Vec<u32>,
    others: FxHashMap<Box<[u8]>, u32>,
    /// The bytes of the keys of `others`.
    text: usize,
}

impl Numbering {
    /// The position of the value that a field spells, unless the field is not text.
    pub fn position(&mut self, field: &[u8], line: u64) -> Option<u32> {
        if let Some(number) = small_number(field) {
            if number >= self.small.len() {
                self.small.resize((number + 1).next_power_of_two(), UNSEEN);
            }
            if self.small[number] == UNSEEN {
                self.small[number] = self.column.push(Value::Number(number as i64), line);
            }
            return Some(self.small[number]);
        }
        if let Some(&position) = self.others.get(field) {
            return Some(position);
        }
        let text = str::from_utf8(field).ok().filter(|text| !text.contains('\0'))?;
        let position = self.column.push(Value::from_text(text), line);
        self.others.insert(field.into(), position);
        self.text += field.len();
        Some(position)
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let listed = self.column.values.len() * size_of::<(Value, u64)>();
        let hashed = self.others.capacity() * size_of::<(Box<[u8]>, u32)>();
        listed + hashed + size_of_val(&*self.small) + 2 * self.text
    }
}

impl Column {
    pub fn has_names(&self) -> bool {
        self.values.iter().any(|value| matches!(value, Value::Name(_)))
    }

    /// The first name that may be meant as an integer, and its line: any name if they are the fewer, else
    /// one such as `1.0`.
    pub fn doubtful_name(&self) -> Option<(&str, u64)> {
        let names = self.values.iter().zip(&self.lines).filter_map(|(value, &line)| match value {
            Value::Name(name) => Some((name.as_str(), line)),
            Value::Number(_) => None,
        });
        let are_fewer = 2 * names.clone().count() <= self.values.len();
        let is_whole = |name: &str| name.contains('.') && name.parse().is_ok_and(|number: f64| number.fract() == 0.0);
        names.filter(|(name, _)| are_fewer || is_whole(name)).min_by_key(|&(_, line)| line)
    }

    fn push(&mut self, value: Value, line: u64) -> u32 {
        self.values.push(value);
        self.lines.push(line);
        (self.values.len() - 1) as u32
    }
}

/// Agrees with [`Value::from_text`], for which `007` is a name.
fn small_number(field: &[u8]) -> Option<usize> {
    if matches!(field, [] | [b'0', _, ..]) {
        return None;
    }
    field.iter().try_fold(0, |number, digit| {
        digit.is_ascii_digit().then(|| number * 10 + usize::from(digit - b'0')).filter(|&number| number < SMALL)
    })
}
