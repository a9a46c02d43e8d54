//! Numbers as a spreadsheet displays them: `1,204.5`, `1.204,5`, `1 204,5`, `$3`, `5%`, `(7.50)`.

use crate::DecimalMark;

/// Currencies that are spelt in letters.
const CODES: [&str; 16] = [
    "USD", "EUR", "GBP", "JPY", "CHF", "CNY", "INR", "CAD", "AUD", "US$", "R$", "A$", "C$", "kr",
    "zł", "Kč",
];

/// What sets thousands apart whatever the decimal mark: three kinds of space, and apostrophes.
const GAPS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

fn is_symbol(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '\u{20a0}'..='\u{20cf}' | '%' | '‰')
}

/// The value of a number whose thousands are set apart, and whose decimal mark is `decimal`.
pub(crate) fn ungrouped(text: &str, decimal: DecimalMark) -> Option<f64> {
    let (mark, other) = if decimal == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
    let gap =
        whole.chars().find(|c| !c.is_ascii_digit()).filter(|c| *c == other || GAPS.contains(c))?;
    let (first, middle) = whole.split_once(gap)?;
    let (middle, last) = middle.rsplit_once(gap).unwrap_or(("000", middle));
    // India groups by twos above the thousands, with commas: 12,34,567.
    let is_middle = |group: &str| group.len() == 3 || group.len() == 2 && gap == ',';
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.split(gap).all(is_middle)
        && last.len() == 3
        && whole.chars().filter(|&c| c != gap).chain(fraction.chars()).all(|c| c.is_ascii_digit());
    let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
    is_grouped.then(|| format!("{sign}{}.{fraction}", whole.replace(gap, "")).parse().ok())?
}

/// Whether the thousands of `text` are set apart, under either decimal mark.
fn is_grouped(text: &str) -> bool {
    [DecimalMark::Point, DecimalMark::Comma].iter().any(|&mark| ungrouped(text, mark).is_some())
}

/// Whether `text` is a number with a currency or percent sign, or in an accountant's brackets.
pub(crate) fn is_signed(text: &str) -> bool {
    let is_trim = |c: char| is_symbol(c) || c.is_whitespace() || "()-−+".contains(c);
    let outer = text.trim_matches(|c| c != '$' && is_trim(c));
    let code = CODES.iter().find_map(|code| outer.strip_prefix(code).or(outer.strip_suffix(code)));
    let number = code.unwrap_or(outer).trim_matches(is_trim);
    let is_bracketed = text.starts_with('(') && text.ends_with(')');
    let is_plain = || number.replacen(['.', ','], "", 1).parse::<u128>().is_ok();
    (code.is_some() || is_bracketed || text.contains(is_symbol))
        && (is_plain() || is_grouped(number))
}

/// Whether `text` is a number in any of these spellings.
pub(crate) fn is_formatted(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit()) && (is_grouped(text) || is_signed(text))
}

/// What is wrong with such a number, and what to do about it.
pub(crate) fn advice(text: &str) -> Option<&'static str> {
    let fits = |mark| ungrouped(text, mark).is_some();
    Some(match (fits(DecimalMark::Point), fits(DecimalMark::Comma)) {
        (true, true) => {
            "has thousands separators; name the decimal mark with --decimal point or --decimal comma"
        }
        (true, false) => "has thousands separators, which --decimal point reads",
        (false, true) => "has thousands separators, which --decimal comma reads",
        _ if is_signed(text) => {
            "has a currency sign, a percent sign or brackets; save the column as plain numbers"
        }
        _ => return None,
    })
}
