//! Standard output and standard error. All text passes through here, and comes out as plain text.

use std::fmt::{Display, Write as _};
use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const MAGENTA: Style = AnsiColor::Magenta.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Where a command prints: results to `out`, diagnostics to `err`.
pub(crate) struct Console<'a> {
    pub(crate) out: Terminal<'a>,
    pub(crate) err: Terminal<'a>,
    /// Whether the process ends with the command.
    pub(crate) is_whole_process: bool,
}

impl Console<'_> {
    /// Drops `value`, unless the process is about to end. Freeing a large template takes milliseconds.
    pub(crate) fn discard<T>(&self, value: T) {
        if self.is_whole_process {
            std::mem::forget(value);
        }
    }
}

/// A buffered stream. Writing never fails: the first failure is kept for [`Terminal::flush`].
pub(crate) struct Terminal<'a> {
    stream: BufWriter<&'a mut dyn Write>,
    colour: bool,
    /// Whether the line so far holds only spaces.
    blank_line: bool,
    failure: Option<io::Error>,
}

impl<'a> Terminal<'a> {
    pub(crate) fn new(stream: &'a mut dyn Write, colour: bool) -> Terminal<'a> {
        let stream = BufWriter::with_capacity(64 << 10, stream);
        Terminal { stream, colour, blank_line: true, failure: None }
    }

    /// What `print` writes, without colour.
    pub(crate) fn capture(print: impl FnOnce(&mut Terminal<'_>)) -> String {
        let mut bytes = Vec::new();
        print(&mut Terminal::new(&mut bytes, false));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Adds to the current line. A line break or any other control character is shown escaped.
    pub(crate) fn paint(&mut self, style: Style, text: impl Display) -> &mut Self {
        let mut text = plain(&text.to_string());
        // CI systems take a line that starts with `::`, or that holds `##[`, for a command.
        if self.blank_line && text.trim_start().starts_with("::") {
            text = text.replacen("::", "\\::", 1);
        }
        self.blank_line &= text.trim_start().is_empty();
        let (text, style) = (text.replace("##[", "##\\["), if self.colour { style } else { PLAIN });
        self.attempt(|stream| write!(stream, "{style}{text}{style:#}"));
        self
    }

    /// Adds to the current line, with no style.
    pub(crate) fn text(&mut self, text: impl Display) -> &mut Self {
        self.paint(PLAIN, text)
    }

    /// Ends the current line.
    pub(crate) fn end(&mut self) {
        self.verbatim("\n");
    }

    /// Adds to the current line, and ends it.
    pub(crate) fn line(&mut self, text: impl Display) {
        self.text(text).end();
    }

    /// Prints each line of `text`, indented.
    pub(crate) fn block(&mut self, indent: usize, text: &str) {
        text.lines().for_each(|line| self.line(format_args!("{:indent$}{line}", "")));
    }

    /// Prints whole lines as they are. Only for text that holds nothing of a user's unescaped.
    pub(crate) fn verbatim(&mut self, text: &str) {
        self.attempt(|stream| stream.write_all(text.as_bytes()));
        self.blank_line = true;
    }

    /// Prints a value as indented JSON.
    pub(crate) fn json(&mut self, value: &impl Serialize) {
        self.attempt(|stream| {
            let mut buffer = BufWriter::with_capacity(32 << 10, EscapeControls(stream));
            serde_json::to_writer_pretty(&mut buffer, value)?;
            buffer.flush()
        });
        self.end();
    }

    /// Writes what is buffered, and gives the first failure since the last flush.
    pub(crate) fn flush(&mut self) -> io::Result<()> {
        self.attempt(Write::flush);
        self.failure.take().map_or(Ok(()), Err)
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<&'a mut dyn Write>) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.stream).err();
        }
    }
}

/// The text on one line, with whatever could steer a terminal written as an escape.
pub(crate) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars() {
        let reorders = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || letter.is_control() && letter != '\t' {
            let _ = write!(plain, "{}", letter.escape_default());
        } else {
            plain.push(letter);
        }
    }
    plain
}

/// `1 test` or `2 tests`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes the control characters from U+0080 to U+009F, which JSON lets through.
struct EscapeControls<W>(W);

impl<W: Write> Write for EscapeControls<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A buffer is passed on between two writes of the serialiser, so never inside a character.
        let control = |pair: &[u8]| pair[0] == 0xC2 && pair[1] < 0xA0;
        match bytes.contains(&0xC2).then(|| bytes.windows(2).position(control)).flatten() {
            Some(at) => {
                self.0.write_all(&bytes[..at])?;
                write!(self.0, "\\u{:04x}", bytes[at + 1]).map(|()| at + 2)
            }
            None => self.0.write_all(bytes).map(|()| bytes.len()),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
