//! The type that an unquoted field has in a spreadsheet or a Parquet file.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};

#[derive(Clone, Copy)]
pub(crate) enum Literal {
    Integer(i64),
    Number(f64),
    Bool(bool),
    Date(NaiveDateTime),
    /// A date with a time of day, and no zone.
    Moment(NaiveDateTime),
    /// A time of day or a duration, in seconds.
    Time(f64),
}

impl Literal {
    /// `None` for text, and for what a type would change: `007`, or an id of 30 digits.
    pub fn of(text: &str) -> Option<Self> {
        if let Ok(value) = text.to_ascii_lowercase().parse() {
            return Some(Self::Bool(value));
        }
        if let Ok(value) = text.parse::<f64>() {
            return match text.parse::<i64>() {
                Ok(integer) => (integer.to_string() == text).then_some(Self::Integer(integer)),
                _ => (value.is_finite()
                    && [".", "e-", "e+"].iter().any(|mark| text.contains(mark)))
                .then_some(Self::Number(value)),
            };
        }
        // A year of four digits keeps `1-2-3` a word.
        if text.as_bytes().get(4) == Some(&b'-') && text.len() >= "2000-01-01".len() {
            if let Ok(date) = text.parse::<NaiveDate>() {
                return Some(Self::Date(date.and_time(NaiveTime::MIN)));
            }
            let moment = text.replacen(' ', "T", 1).parse::<NaiveDateTime>().ok()?;
            return (moment.nanosecond() % 1000 == 0).then_some(Self::Moment(moment));
        }
        let (hours, rest) = text.split_once(':').filter(|(_, rest)| rest.len() >= "00:00".len())?;
        let rest = format!("00:{rest}").parse::<NaiveTime>().ok()? - NaiveTime::MIN;
        Some(Self::Time(f64::from(hours.parse::<u32>().ok()?) * 3600.0 + rest.as_seconds_f64()))
    }
}
