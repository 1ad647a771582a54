//! An issue's thread, cut into the files and the errors that it quotes.

use std::ops::Range;

use armrepro_engine::Document;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};
use serde::Deserialize;
use serde_json::Value as Json;

use super::command::QuotedCommand;
use super::evidence::{self, Resources};
use super::excerpt;
use super::report::{ReportedChange, ReportedError, Symptoms};
use crate::regex::regex;

/// A bug report. The fields are those of `gh issue view --json title,body,url,comments`.
#[derive(Debug, Default, Deserialize)]
pub(super) struct Issue {
    pub(super) title: Option<String>,
    pub(super) url: Option<String>,
    body: String,
    #[serde(default)]
    comments: Vec<Comment>,
}

#[derive(Debug, Deserialize)]
struct Comment {
    body: String,
}

/// Something that the thread quotes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Block {
    /// 0 for the description, then the number of the comment.
    pub(super) post: usize,
    /// The line in that post, from 1.
    pub(super) line: usize,
    /// The file name that the thread gives it, without folders.
    pub(super) name: Option<String>,
    pub(super) kind: BlockKind,
    pub(super) text: String,
}

/// What a block is, judged by its content: labels are often absent or wrong.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum BlockKind {
    Bicep,
    BicepParameters,
    BicepConfig,
    Template,
    Parameters,
    Errors(Vec<ReportedError>),
    /// A what-if's result.
    Changes(Vec<ReportedChange>),
    /// What the reporter's cloud holds.
    Resources(Resources),
    /// The same, as an exported template.
    Exported,
    Other,
}

impl Issue {
    /// Reads Markdown, or the JSON of `gh`.
    pub(super) fn parse(text: &str) -> Result<Issue, serde_json::Error> {
        if regex!(r#"^\s*\{\s*"(body|comments|title|url|author|number|assignees)""#).is_match(text)
        {
            let mut issue: Issue = serde_json::from_str(text)?;
            issue.texts().for_each(|text| *text = with_plain_spaces(text));
            return Ok(issue);
        }
        let text = &with_plain_spaces(text);
        let link =
            regex!(r"(?mi)^(?:url|issue|link)?:?\s*<?(https://github\.com/\S+/issues/\d+)>?\s*$");
        let url = link.captures(text).map(|captures| captures[1].into());
        Ok(Issue { title: heading(text), url, body: text.into(), comments: Vec::new() })
    }

    /// The title, the description and the comments.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let comments = self.comments.iter_mut().map(|comment| &mut comment.body);
        self.title.iter_mut().chain([&mut self.body]).chain(comments)
    }

    /// The deployment command of the description.
    pub(super) fn command(&self) -> QuotedCommand {
        QuotedCommand::find(&self.body)
    }

    /// The release of Bicep that the description names.
    pub(super) fn bicep_version(&self) -> Option<String> {
        let version = regex!(
            r"(?is)\bbicep(?: cli)?(?:\W{1,3}version.{0,200}?|\W{1,4}v?)\b(0\.\d{1,2}\.\d+)"
        );
        Some(version.captures(&without_comments(&self.body))?[1].into())
    }

    /// The first of Bicep's own errors that the description quotes.
    pub(super) fn compiler_error(&self) -> Option<String> {
        Some(regex!(r"(?i)(?:\berror:? +|bicep ?\()(BCP\d{3})\b").captures(&self.body)?[1].into())
    }

    /// Whether anything but a template says that something goes wrong, or a screenshot may.
    pub(super) fn speaks_of_failure(&self, blocks: &[Block]) -> bool {
        let text = self.words(blocks);
        let failure = regex!(concat!(
            r"(?i)\b(error\w*|fail\w*|exception|refuse[sd]|reject(s|ed)|throws?|hangs?|stuck|time[sd]? ?out|",
            r"invalid\w*|denied|forbidden|unauthori[sz]ed|conflict\w*|crash\w*|broken?|breaks|bad ?request|noise|",
            r"(not|\w+n.t) (be )?(work\w*|deploy\w*|found|valid|allowed|supported|permitted|exist)|",
            r"already (exists?|in use|taken)|cannot|can.t|could ?n.t|could not|unable)\b|!\[|<img\b"
        ));
        let error_code = regex!(
            r"\b[A-Z][a-z]\w*(Failed|Failure|NotFound|Exceeded|Error|Invalid|InProgress|InUse|Exists|Not[A-Z]\w+)\b"
        );
        failure.is_match(&without_denials(&text)) || error_code.is_match(&text)
    }

    /// Whether it says that a result is not what it should be.
    pub(super) fn speaks_of_wrong_result(&self, blocks: &[Block]) -> bool {
        let complaint = regex!(concat!(
            r"(?i)\b(describe the bug|(expected|actual) (behaviou?r|result|output)|i (would )?expect\w*|should|wrong\w*|",
            r"incorrect\w*|unexpected\w*|missing|ignore[sd]|instead of|lost|differ\w*|inconsistent\w*|",
            r"not|\w+n['’]t|never|but|however|why|bug|problem|regression in|no longer|any ?more)\b"
        ));
        complaint.is_match(&without_denials(&self.words(blocks)))
    }

    /// Whether the title or the description names what-if, or its noise.
    pub(super) fn speaks_of_what_if(&self) -> bool {
        self.title
            .iter()
            .chain([&self.body])
            .any(|text| regex!(r"(?i)\bwhat-?if\b([^}]|$)|\bnois[ey]\b").is_match(text))
    }

    /// The title, the prose and the logs.
    fn words(&self, blocks: &[Block]) -> String {
        let code = regex!(r"(?s)```.*?```|~~~.*?~~~");
        let posts = [&self.body].into_iter().chain(self.comments.iter().map(|it| &it.body));
        let prose = posts.map(|post| code.replace_all(&without_comments(post), "").into_owned());
        let logs = blocks.iter().filter(|it| it.kind == BlockKind::Other).map(|it| it.text.clone());
        Vec::from_iter(self.title.clone().into_iter().chain(prose).chain(logs)).join("\n")
    }

    /// Every code block, and the errors in the prose between them, in order.
    pub(super) fn blocks(&self) -> Vec<Block> {
        let posts = [&self.body].into_iter().chain(self.comments.iter().map(|c| &c.body));
        let posts = posts.map(|post| post.replace("\r\n", "\n").replace('\r', "\n")).enumerate();
        let mut blocks: Vec<_> = posts.flat_map(|(number, post)| blocks(number, &post)).collect();
        if reported(&blocks).errors.is_empty() {
            blocks.extend(self.title.as_deref().and_then(|title| prose(0, 1, title)));
        }
        if reported(&blocks).is_empty() {
            let text = self.body.replace("\r\n", "\n");
            // A pasted error that stops short is no less so for a word of the prose.
            let named =
                || named_error(&self.words(&[])).filter(|_| !reported(&blocks).is_cut_short);
            blocks.extend(introduced_error(&text).or_else(named));
        }
        blocks
    }
}

/// The errors and the changes in `blocks`.
pub(super) fn reported<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Symptoms {
    let (mut errors, mut changes) = (Vec::new(), Vec::new());
    for block in blocks {
        match &block.kind {
            BlockKind::Errors(more) => errors.extend(more.iter().cloned()),
            BlockKind::Changes(more) => changes.extend(more.iter().cloned()),
            _ => {}
        }
    }
    Symptoms::new(errors, changes)
}

/// A web page gives no-break spaces, which neither Markdown nor Bicep takes for spaces.
fn with_plain_spaces(text: &str) -> String {
    text.replace(['\u{a0}', '\u{202f}'], " ").replace('\u{200b}', "")
}

/// `text` without phrases such as "no error".
fn without_denials(text: &str) -> std::borrow::Cow<'_, str> {
    let denial = regex!(
        r"(?i)\b(no|not|never|without|\w+n't)\s+(\w+\s+){0,2}(errors?|fail\w*|problem)\b|only-show-errors"
    );
    denial.replace_all(text, "")
}

fn without_comments(text: &str) -> std::borrow::Cow<'_, str> {
    regex!(r"(?s)<!--.*?-->").replace_all(text, "")
}

impl Block {
    /// A file that stands by itself.
    pub(super) fn of_file(text: String) -> Block {
        Block { post: 0, line: 1, name: None, kind: kind(&text), text }
    }

    pub(super) fn is_parameters(&self) -> bool {
        matches!(self.kind, BlockKind::Parameters | BlockKind::BicepParameters)
    }

    /// Where it stands, for a message.
    pub(super) fn place(&self) -> String {
        match self.post {
            0 => format!("line {} of the issue", self.line),
            post => format!("line {} of comment {post}", self.line),
        }
    }
}

/// The heading that a text starts with.
fn heading(text: &str) -> Option<String> {
    let mut events = Parser::new(text);
    let Event::Start(Tag::Heading { level: HeadingLevel::H1, .. }) = events.next()? else {
        return None;
    };
    let words = events.take_while(|event| !matches!(event, Event::End(TagEnd::Heading(_))));
    let words = words.filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) | Event::InlineHtml(text) => Some(text.to_string()),
        _ => None,
    });
    Some(words.collect()).filter(|title: &String| !title.is_empty())
}

fn blocks(post: usize, text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let (mut from, mut line) = (0, 1);
    for (range, label, code) in code_blocks(text) {
        let before = &text[from..range.start];
        blocks.extend(prose(post, line, before));
        line += before.matches('\n').count();

        let lead_in = before.lines().rfind(|line| line.contains(char::is_alphanumeric));
        let name = label.as_deref().and_then(file_name).or_else(|| file_name(lead_in?));
        for (own_name, code) in files(&code) {
            let (name, text) = (own_name.or_else(|| name.clone()), code.to_string());
            let kind = match kind(code) {
                BlockKind::Template
                    if lead_in.is_some_and(|it| regex!(r"(?i)\bexport").is_match(it)) =>
                {
                    BlockKind::Exported
                }
                kind => kind,
            };
            blocks.push(Block { post, line, name, kind, text });
        }
        line += text[range.clone()].matches('\n').count();
        from = range.end;
    }
    blocks.extend(prose(post, line, &text[from..]));
    blocks
}

/// The span, the fence's label and the content of each piece of code, in order.
fn code_blocks(text: &str) -> Vec<(Range<usize>, Option<String>, String)> {
    let mut marked = Vec::new();
    let mut events = Parser::new(text).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let Event::Start(Tag::CodeBlock(style)) = event else { continue };
        let label =
            if let CodeBlockKind::Fenced(label) = style { Some(label.to_string()) } else { None };
        let code = events.by_ref().map_while(|(event, _)| match event {
            Event::Text(text) => Some(text.into_string()),
            _ => None,
        });
        marked.push((range, label, code.collect()));
    }

    // A file that was pasted with no fence. Markdown takes parts of it for indented blocks.
    let bare = regex!(concat!(
        r#"(?m)^`?(\{\s*"\$schema"(?s:.*?)^\}|"#,
        r"(?:(?:@\w.*|(?:resource|module) \w+ '.*|(?:output|var|type|targetScope)\b[^\n=]*=.*|",
        r"param \w+ (?:string|int|bool|array|object)\b.*|extension \w+)(?:\n(?:[ \t}\]/].*)?$)*\n?)+)"
    ));
    let fences =
        marked.iter().filter(|(_, label, _)| label.is_some()).map(|(range, ..)| range.clone());
    let (mut unmarked, mut from) = (Vec::new(), 0);
    for fence in fences.chain(std::iter::once(text.len()..text.len())) {
        for code in bare.captures_iter(&text[from..fence.start]).filter_map(|found| found.get(1)) {
            let content = code.as_str().trim_end().trim_end_matches('`');
            if kind(content) != BlockKind::Other {
                unmarked.push((
                    from + code.start()..from + code.end(),
                    None,
                    format!("{content}\n"),
                ));
            }
        }
        from = fence.end;
    }
    marked.retain(|(range, ..)| {
        unmarked.iter().all(|(bare, ..)| range.end <= bare.start || bare.end <= range.start)
    });
    marked.append(&mut unmarked);
    marked.sort_by_key(|(range, ..)| range.start);
    marked
}

/// The errors in prose. It is read as typed, since rendering it would eat backslashes and stars.
fn prose(post: usize, line: usize, text: &str) -> Option<Block> {
    let text =
        regex!(r"(?s)<!--.*?-->|`+|</?(pre|code|details|summary|p)>").replace_all(text, "\n\n");
    let text = regex!(r"(?m)^ *(> ?)+").replace_all(&text, "");
    // Bold words are the reporter's stress. Three stars are a value that a pipeline has masked.
    let text = regex!(r"(^|[^*])\*\*([^*\s][^*\n]*)\*\*([^*]|$)").replace_all(&text, "$1$2$3");
    let kind = output_kind(&text, false);
    (kind != BlockKind::Other).then(|| Block { post, line, name: None, kind, text: String::new() })
}

/// The sentence that follows words such as "it fails with:", in a fence, a quotation or the same line.
fn introduced_error(text: &str) -> Option<Block> {
    let introduced = regex!(concat!(
        r"(?i)\b(?:errors?|fail\w+)\b[^\n`]{0,120}?",
        r"(?:\s*\n *```\w*\n([^`]+)```|\s*\n> ?(.+)|[: \n]\s*[`\x22]([^`\x22\n]+)[`\x22]|",
        r": *[*_]{1,2}([^*\n]+?)[*_]{1,2}(?:[\s.]|$))|",
        r"\b(?:get|got|gets|receive[sd]?|with)\b[ \w]{0,20}\berror(?: message)?: +([^`\n]+)"
    ));
    introduced.captures_iter(text).find_map(|found| {
        let quoted = found.iter().skip(1).flatten().next()?;
        let is_after_colon = found.get(4).or(found.get(5)).is_some();
        let kind = BlockKind::Errors(vec![ReportedError::quoted(quoted.as_str(), is_after_colon)?]);
        let line = text[..quoted.start()].matches('\n').count() + 1;
        Some(Block { post: 0, line, name: None, kind, text: String::new() })
    })
}

/// An error of which the prose gives only the code, as in "I get a ResourceGroupNotFound error".
fn named_error(prose: &str) -> Option<Block> {
    let error = ReportedError::named_in(prose)?;
    Some(Block {
        post: 0,
        line: 1,
        name: None,
        kind: BlockKind::Errors(vec![error]),
        text: String::new(),
    })
}

/// Cuts a block at each comment that is just a file name.
fn files(code: &str) -> Vec<(Option<String>, &str)> {
    let header = regex!(r"(?mi)^//[\s=-]*(file:\s*)?[\w./\\-]+\.(bicep|bicepparam|json)[ :=-]*$");
    let mut files = Vec::new();
    let (mut name, mut from) = (None, 0);
    for header in header.find_iter(code) {
        files.push((name, &code[from..header.start()]));
        (name, from) = (file_name(header.as_str()), header.end());
    }
    files.push((name, &code[from..]));
    files.retain(|(_, code)| !code.trim().is_empty());
    files.into_iter().map(|(name, code)| (name, code.trim_start_matches('\n'))).collect()
}

/// The last file name in a line.
fn file_name(line: &str) -> Option<String> {
    let name = regex!(r"(?i)\w[\w.-]*\.(bicepparam|bicep|jsonc?|ya?ml|txt|ps1|sh|xml)\b");
    name.find_iter(line).last().map(|name| name.as_str().into())
}

fn kind(code: &str) -> BlockKind {
    let declaration = regex!(concat!(
        r"(?m)^\s*((resource|module)\s+\w+\s+'|param\s+\w+\s+[\w'{(\[]|output\s+\w+\s.*=|",
        r"(var|type)\s+\w+\s*=|func\s+\w+\(|targetScope\s*=)"
    ));
    if let Some(kind) = Document::parse("", code).ok().and_then(|json| json_kind(&json)) {
        kind
    } else if regex!(r"(?m)^\s*using\s+('|none\b)").is_match(code) {
        BlockKind::BicepParameters
    } else if declaration.is_match(code) {
        BlockKind::Bicep
    } else if regex!(r#"(?i)^\s*\{\s*"\$schema"\s*:\s*"[^"]*deploymentTemplate"#).is_match(code) {
        // Whoever reads it as a template says what is wrong with it.
        BlockKind::Template
    } else if regex!(r#"(?s)^\s*(\{|"resources").*"apiVersion"\s*:"#).is_match(code)
        && excerpt::json(code).is_some()
    {
        BlockKind::Template
    } else {
        output_kind(code, true)
    }
}

/// What a console printed.
fn output_kind(text: &str, is_code: bool) -> BlockKind {
    match (ReportedError::read(text), ReportedChange::read(text, is_code)) {
        (errors, _) if !errors.is_empty() => BlockKind::Errors(errors),
        (_, changes) if !changes.is_empty() => BlockKind::Changes(changes),
        _ => BlockKind::Other,
    }
}

fn json_kind(document: &Document) -> Option<BlockKind> {
    let has = |keys: &[&str]| keys.iter().any(|key| document.has_key(key));
    let is_entry = |entry: &Json| entry.get("value").or(entry.get("reference")).is_some();
    let json = document.to_json();
    let printed = (evidence::errors(&json).map(BlockKind::Errors))
        .or_else(|| ReportedChange::from_json(&json).map(BlockKind::Changes))
        .or_else(|| evidence::resources(&json).map(BlockKind::Resources));
    if printed.is_some() {
        return printed;
    }
    let entries = json.get("parameters").unwrap_or(&json).as_object()?;
    if has(&["resources", "outputs"]) && !has(&["type", "code"]) {
        Some(BlockKind::Template)
    } else if has(&["experimentalFeaturesEnabled", "extensions", "analyzers", "moduleAliases"]) {
        Some(BlockKind::BicepConfig)
    } else {
        (!entries.is_empty() && entries.values().all(is_entry)).then_some(BlockKind::Parameters)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let describe = |block: &Block| {
            let kind = format!("{:?}", block.kind);
            let kind = kind.split('(').next().unwrap();
            format!("{kind} {} at {}", block.name.as_deref().unwrap_or("-"), block.place())
        };
        let found: Vec<_> = Issue::parse(text).unwrap().blocks().iter().map(describe).collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn blocks_are_known_by_their_content() {
        check(
            "```json\nparam a string\n```\n\n    {\"resources\": []}\n\n~~~\n{\"a\": {\"value\": 1}}\n~~~\n\
             ```bicep\nCode=Bad; Message=No.\n```\n```\naz login\n```\n```\nusing 'x.bicep'\n```",
            &[
                "Bicep - at line 1 of the issue",
                "Template - at line 5 of the issue",
                "Parameters - at line 7 of the issue",
                "Errors - at line 10 of the issue",
                "Other - at line 13 of the issue",
                "BicepParameters - at line 16 of the issue",
            ],
        );
    }

    #[test]
    fn names_come_from_the_lead_in_or_a_comment() {
        check(
            "**modules/net.bicep**:\r\n```\r\nvar a = 1\r\n// db.bicep\r\nvar b = 1\r\n```",
            &["Bicep net.bicep at line 2 of the issue", "Bicep db.bicep at line 2 of the issue"],
        );
    }

    #[test]
    fn a_file_needs_no_fence() {
        let bicep = "param a string\n\nvar b = {\n\n    c: a\n}\noutput c object = b\n";
        let json = "{\n  \"$schema\": \"x\",\n\n    \"resources\": []\n}\n";
        let issue =
            Issue::parse(&format!("Mine:\n{bicep}\nAs JSON:\n`{}` fails", json.trim())).unwrap();
        assert_eq!(
            issue.blocks().iter().map(|block| &block.text).collect::<Vec<_>>(),
            [bicep, json]
        );
    }

    #[test]
    fn comments_are_read_too() {
        let issue = json!({"body": "", "comments": [{"body": "> Code=Bad; Message=No."}]});
        check(&issue.to_string(), &["Errors - at line 1 of comment 1"]);
    }

    #[test]
    fn markdown_gives_its_heading_and_link() {
        let issue = Issue::parse("# `a` fails\n\nhttps://github.com/a/b/issues/1\n").unwrap();
        assert_eq!(issue.title.as_deref(), Some("a fails"));
        assert_eq!(issue.url.as_deref(), Some("https://github.com/a/b/issues/1"));
    }
}
