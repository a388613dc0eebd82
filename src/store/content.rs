//! The content lines that iCalendar and vCard share. A line that is not changed is written back as it was read.

use anyhow::{Result, bail, ensure};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;

use super::text;

const MAX_DEPTH: usize = 16;
const FOLD_AT: usize = 75;

#[derive(Debug, Clone)]
struct Param {
    /// In upper case. A bare parameter of vCard 2.1 has none.
    name: String,
    value: String,
    /// With its quotes and the escapes of RFC 6868.
    written: String,
}

impl Param {
    fn new(name: &str, value: &str) -> Self {
        let value = text::clean_line(value);
        let quote = if value.contains([':', ';', ',']) { "\"" } else { "" };
        let written = format!("{quote}{}{quote}", value.replace('^', "^^").replace('"', "^'"));
        Self { name: name.to_owned(), value, written }
    }

    fn parse(text: &str) -> Self {
        let (name, written) = text.split_once('=').unwrap_or(("", text));
        let pieces =
            written.trim().trim_matches('"').split("^^").map(|piece| piece.replace("^'", "\"").replace("^n", " "));
        let value = Vec::from_iter(pieces).join("^");
        Self { name: name.trim().to_ascii_uppercase(), value, written: written.trim().to_owned() }
    }
}

#[derive(Debug, Clone)]
pub struct Property {
    /// In upper case, without its group.
    pub name: String,
    params: Vec<Param>,
    /// Decoded, but still with its backslash escapes.
    pub value: String,
    /// The folded lines, each ending in CRLF.
    raw: Vec<u8>,
}

impl Property {
    /// Whatever the arguments hold, the result is one property.
    pub fn new(name: &str, params: &[(&str, &str)], value: &str) -> Self {
        Self::assemble(name, params.iter().map(|(name, value)| Param::new(name, value)).collect(), value)
    }

    fn assemble(name: &str, params: Vec<Param>, value: &str) -> Self {
        let value = text::clean_line(value);
        let written: String = params.iter().map(|param| format!(";{}={}", param.name, param.written)).collect();
        Self { name: name.to_owned(), params, raw: fold(&format!("{name}{written}:{value}")), value }
    }

    pub fn from_text(name: &str, text: &str) -> Self {
        Self::new(name, &[], &escape(text))
    }

    /// With this parameter set or, for `None`, removed.
    pub fn with(&self, name: &str, value: Option<&str>) -> Self {
        if value == self.param(name) {
            return self.clone();
        }
        let others = self.params.iter().filter(|param| param.name != name && !param.name.is_empty()).cloned();
        Self::assemble(&self.name, others.chain(value.map(|value| Param::new(name, value))).collect(), &self.value)
    }

    pub fn with_value(&self, value: &str) -> Self {
        if value == self.value { self.clone() } else { Self::assemble(&self.name, self.params.clone(), value) }
    }

    /// Without any other parameters than these.
    pub fn keeping(&self, names: &[&str]) -> Self {
        let kept = self.params.iter().filter(|param| names.contains(&param.name.as_str())).cloned();
        Self::assemble(&self.name, kept.collect(), &self.value)
    }

    /// `line` is `raw` unfolded. One that makes no sense is kept, under a name that nothing asks for.
    fn parse(line: &[u8], raw: Vec<u8>) -> Self {
        let colon = split_unquoted(line, b':').next().map(<[u8]>::len).filter(|&length| length < line.len());
        let Some(colon) = colon.or_else(|| line.iter().position(|&byte| byte == b':')) else {
            return Self { name: String::new(), params: Vec::new(), value: String::new(), raw };
        };
        let mut head = split_unquoted(&line[..colon], b';').map(|part| text::clean(&text::decode(part, None)));
        let name = head.next().unwrap_or_default().rsplit('.').next().unwrap_or_default().trim().to_ascii_uppercase();
        let params = head.map(|param| Param::parse(&param));
        let mut property = Self { name, params: params.collect(), value: String::new(), raw };

        let (bytes, charset) = (&line[colon + 1..], property.param("CHARSET"));
        let decoded = if property.is_marked("QUOTED-PRINTABLE") {
            quoted_printable_decode(bytes)
        } else if charset.is_some() && (property.is_marked("BASE64") || property.is_marked("B")) {
            base64_decode(bytes)
        } else {
            None
        };
        let needs_recoding = charset.is_none() && str::from_utf8(line).is_err();
        property.value = text::decode(decoded.as_deref().unwrap_or(bytes), charset).trim().to_owned();
        if needs_recoding {
            property.raw = fold(&text::decode(line, None));
        }
        property
    }

    pub fn param(&self, name: &str) -> Option<&str> {
        self.params.iter().find(|param| param.name == name).map(|param| param.value.as_str())
    }

    /// Whether `word` is among the values of any parameter.
    pub fn is_marked(&self, word: &str) -> bool {
        self.params.iter().flat_map(|param| param.value.split(',')).any(|value| value.eq_ignore_ascii_case(word))
    }

    /// The value as one clean line.
    pub fn text(&self) -> String {
        self.parts(None).concat()
    }

    /// The value as clean text of any number of lines.
    pub fn lines(&self) -> String {
        text::clean(&self.unescaped(None).concat()).trim().to_owned()
    }

    /// The value cut at each `separator` that is not escaped, each part as one clean line.
    pub fn parts(&self, separator: Option<char>) -> Vec<String> {
        self.unescaped(separator).iter().map(|part| text::clean_line(part)).collect()
    }

    fn unescaped(&self, separator: Option<char>) -> Vec<String> {
        let (mut parts, mut part) = (Vec::new(), String::new());
        let mut chars = self.value.chars();
        while let Some(c) = chars.next() {
            match c {
                '\\' => match chars.next() {
                    Some('n' | 'N') => part.push('\n'),
                    Some(c @ ('\\' | ',' | ';' | ':' | '"')) => part.push(c),
                    other => part.extend(std::iter::once('\\').chain(other)),
                },
                _ if Some(c) == separator => parts.push(std::mem::take(&mut part)),
                _ => part.push(c),
            }
        }
        parts.push(part);
        parts
    }
}

pub fn escape(text: &str) -> String {
    text::clean(text).replace('\\', "\\\\").replace(';', "\\;").replace(',', "\\,").replace('\n', "\\n")
}

fn fold(line: &str) -> Vec<u8> {
    let (mut folded, mut width) = (String::new(), 0);
    for c in line.chars() {
        if width + c.len_utf8() > FOLD_AT {
            folded += "\r\n ";
            width = 1;
        }
        folded.push(c);
        width += c.len_utf8();
    }
    (folded + "\r\n").into_bytes()
}

fn split_unquoted(bytes: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let mut quoted = false;
    bytes.split(move |&byte| {
        quoted ^= byte == b'"';
        byte == separator && !quoted
    })
}

/// What lies between a BEGIN and its END.
#[derive(Debug, Clone, Default)]
pub struct Component {
    pub name: String,
    pub properties: Vec<Property>,
    pub children: Vec<Component>,
}

impl Component {
    pub fn new(name: &str, properties: impl Into<Vec<Property>>) -> Self {
        Self { name: name.to_owned(), properties: properties.into(), children: Vec::new() }
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Property> {
        self.properties.iter().filter(move |property| property.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Empty when missing.
    pub fn text(&self, name: &str) -> String {
        self.get(name).map(Property::text).unwrap_or_default()
    }

    /// Replaces all properties of that name, in the place of the first.
    pub fn set(&mut self, property: Property) {
        self.replace(&property.name.clone(), [property]);
    }

    pub fn replace(&mut self, name: &str, properties: impl IntoIterator<Item = Property>) {
        let place = self.properties.iter().position(|old| old.name == name).unwrap_or(self.properties.len());
        self.remove(name);
        self.properties.splice(place..place, properties);
    }

    pub fn remove(&mut self, name: &str) {
        self.properties.retain(|property| property.name != name);
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = format!("BEGIN:{}\r\n", self.name).into_bytes();
        bytes.extend(self.properties.iter().flat_map(|property| &property.raw));
        bytes.extend(self.children.iter().flat_map(Self::to_bytes));
        bytes.extend(format!("END:{}\r\n", self.name).bytes());
        bytes
    }
}

/// The outermost components of a file, which must include a `kind`.
pub fn parse(bytes: &[u8], kind: &str) -> Result<Vec<Component>> {
    let (mut done, mut open) = (Vec::new(), Vec::<Component>::new());
    for property in properties(&text::normalise(bytes)) {
        match property.name.as_str() {
            "BEGIN" => {
                ensure!(open.len() < MAX_DEPTH, "its components are nested more than {MAX_DEPTH} deep");
                open.push(Component::new(&property.text().to_ascii_uppercase(), []));
            }
            // The name after END is not checked: some programs misspell it.
            "END" => {
                let closed = open.pop();
                open.last_mut().map_or(&mut done, |parent| &mut parent.children).extend(closed);
            }
            _ => {
                if let Some(component) = open.last_mut() {
                    component.properties.push(property);
                }
            }
        }
    }
    if let Some(unclosed) = open.last() {
        bail!("it stops before END:{}", unclosed.name);
    }
    ensure!(done.iter().any(|component| component.name == kind), "it has no BEGIN:{kind}");
    Ok(done)
}

fn properties(bytes: &[u8]) -> Vec<Property> {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(without_returns).map(text::without_bom).peekable();
    let mut properties = Vec::new();
    while let Some(first) = lines.next() {
        if first.trim_ascii().is_empty() {
            continue;
        }
        let head = first.split(|&byte| byte == b':').next().unwrap_or_default().to_ascii_uppercase();
        let mentions = |word: &[u8]| head.windows(word.len()).any(|window| window == word);
        let (has_soft_breaks, ends_in_blank_line) = (mentions(b"QUOTED-PRINTABLE"), mentions(b"BASE64"));
        let (mut line, mut raw) = (first.to_vec(), [first, b"\r\n"].concat());
        while let Some(&next) = lines.peek() {
            match next {
                _ if has_soft_breaks && line.ends_with(b"=") && !next.starts_with(b"END:V") => {
                    line.pop();
                    line.extend(next);
                }
                [b' ' | b'\t', rest @ ..] => line.extend(rest),
                [] if ends_in_blank_line => {}
                [] => {
                    lines.next();
                    continue;
                }
                _ => break,
            }
            raw.extend([next, b"\r\n"].concat());
            lines.next();
        }
        properties.push(Property::parse(&line, raw));
    }
    properties
}

fn without_returns(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r'] = line {
        line = rest;
    }
    line
}
