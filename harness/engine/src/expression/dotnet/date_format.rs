//! Date format strings, standard (`u`) and custom (`yyyy-MM-dd`), in the invariant culture.

use jiff::SignedDuration;

use super::date::{MONTHS, Moment, WEEKDAYS};

/// The moment in a format; nothing if .NET refuses the format.
pub(in crate::expression) fn format(moment: &Moment, format: &str) -> Option<String> {
    let in_utc = || moment.plus(SignedDuration::from_mins(-i64::from(moment.offset.unwrap_or(0))));
    let pattern = match format {
        "" if moment.offset.is_some() => "MM/dd/yyyy HH:mm:ss zzz",
        "" | "G" => "MM/dd/yyyy HH:mm:ss",
        "d" => "MM/dd/yyyy",
        "D" => "dddd, dd MMMM yyyy",
        "f" => "dddd, dd MMMM yyyy HH:mm",
        "U" if moment.offset.is_some() => return None,
        "F" | "U" => "dddd, dd MMMM yyyy HH:mm:ss",
        "g" => "MM/dd/yyyy HH:mm",
        "m" | "M" => "MMMM dd",
        "o" | "O" => "yyyy-MM-ddTHH:mm:ss.fffffffK",
        "r" | "R" => return custom(&in_utc()?, "ddd, dd MMM yyyy HH:mm:ss 'GMT'"),
        "s" => "yyyy-MM-ddTHH:mm:ss",
        "t" => "HH:mm",
        "T" => "HH:mm:ss",
        "u" => return custom(&in_utc()?, "yyyy-MM-dd HH:mm:ssZ"),
        "y" | "Y" => "yyyy MMMM",
        _ if format.chars().count() == 1 => return None,
        _ => format,
    };
    custom(moment, pattern)
}

fn custom(moment: &Moment, pattern: &str) -> Option<String> {
    let mut text = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => text.push(characters.next()?),
            '\'' | '"' => loop {
                match characters.next()? {
                    '\\' => text.push(characters.next()?),
                    closing if closing == character => break,
                    quoted => text.push(quoted),
                }
            },
            '%' => field(&mut text, moment, characters.next().filter(|&next| next != '%')?, 1)?,
            _ => {
                let count = 1 + std::iter::from_fn(|| characters.next_if_eq(&character)).count();
                field(&mut text, moment, character, count)?;
            }
        }
    }
    Some(text)
}

/// Writes what `count` of one letter stand for.
fn field(text: &mut String, moment: &Moment, letter: char, count: usize) -> Option<()> {
    let local = moment.local;
    let number = |number: i8| format!("{number:0width$}", width = count.min(2));
    let name = |name: &str| String::from(if count == 3 { &name[..3] } else { name });
    let fraction =
        || format!("{:09}", local.subsec_nanosecond())[..7].get(..count).map(String::from);
    let minutes = moment.offset.unwrap_or(0);
    let (sign, hours, minutes) =
        (if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
    let piece = match letter {
        'y' if count <= 2 => number((local.year() % 100) as i8),
        'y' => {
            let year = local.year().to_string();
            "0".repeat(count.saturating_sub(year.len())) + &year
        }
        'M' if count <= 2 => number(local.month()),
        'M' => name(MONTHS[local.month() as usize - 1]),
        'd' if count <= 2 => number(local.day()),
        'd' => name(WEEKDAYS[local.weekday().to_sunday_zero_offset() as usize]),
        'H' => number(local.hour()),
        'h' => number((local.hour() + 11) % 12 + 1),
        'm' => number(local.minute()),
        's' => number(local.second()),
        'f' => fraction()?,
        'F' => {
            let digits = fraction()?.trim_end_matches('0').to_owned();
            if digits.is_empty() && text.ends_with('.') {
                text.pop();
            }
            digits
        }
        't' => (if local.hour() < 12 { "AM" } else { "PM" })[..count.min(2)].into(),
        'g' => "A.D.".into(),
        'z' if count <= 2 => format!("{sign}{}", number(hours as i8)),
        'z' => format!("{sign}{hours:02}:{minutes:02}"),
        'K' if moment.offset.is_none() => "Z".repeat(count),
        'K' => format!("{sign}{hours:02}:{minutes:02}").repeat(count),
        _ => letter.to_string().repeat(count),
    };
    text.push_str(&piece);
    Some(())
}
