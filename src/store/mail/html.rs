//! HTML as text, with each link's address after its words.

use html2text::render::TextDecorator;

use crate::store::guard;

/// Wide enough that a paragraph stays one line, for the screen to wrap.
const WIDTH: usize = 10_000;
/// Laying out takes time by the square of the depth, so a page with more tags only has them stripped.
const MAX_TAGS: usize = 8000;

pub fn to_text(html: &str, faults: &mut Vec<String>) -> String {
    let lay_out = || {
        let plain = html2text::config::with_decorator(Links(None)).raw_mode(true).allow_width_overflow();
        let text = guard::contain(|| plain.string_from_read(html.as_bytes(), WIDTH).ok()).ok().flatten();
        faults.extend(text.is_none().then(|| "its HTML can't be laid out, so only the words are shown".to_owned()));
        text
    };
    let text = (html.matches('<').count() <= MAX_TAGS).then(lay_out).flatten().unwrap_or_else(|| stripped(html));
    let mut lines: Vec<_> = text.replace('\u{a0}', " ").lines().map(|line| without_echoes(line.trim_end())).collect();
    lines.dedup_by(|one, other| one.is_empty() && other.is_empty());
    lines.join("\n")
}

fn is_link(address: &str) -> bool {
    ["http://", "https://", "mailto:", "tel:"].iter().any(|scheme| address.starts_with(scheme))
}

/// The words, and under them the links.
fn stripped(html: &str) -> String {
    let to_text = mail_parser::decoders::html::html_to_text;
    let addresses = html
        .split("href=")
        .skip(1)
        .filter_map(|rest| rest.trim_start_matches(['"', '\'']).split(['"', '\'', ' ', '>']).next());
    let links: String =
        addresses.filter(|address| is_link(address)).map(|address| format!("\n<{}>", to_text(address))).collect();
    // Or the words of neighbouring cells would run together.
    to_text(&html.replace("<td", " <td")) + &links
}

/// Drops the address of a link whose words are that address.
fn without_echoes(line: &str) -> String {
    let mut pieces = line.split(" <");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_echo = |address: &str| {
            let bare = address.split_once(':').map_or(address, |parts| parts.1).trim_matches('/');
            is_link(address) && kept.trim_end_matches('/').ends_with(bare)
        };
        match piece.split_once('>').filter(|(address, _)| is_echo(address)) {
            Some((_, rest)) => kept += rest,
            None => kept.extend([" <", piece]),
        }
    }
    kept
}

/// Marks nothing but links. It holds the address of the one that is open.
#[derive(Clone)]
struct Links(Option<String>);

macro_rules! unmarked {
    ($($start:ident $end:ident),*) => {$(
        fn $start(&self) -> (String, ()) {
            Default::default()
        }

        fn $end(&self) -> String {
            String::new()
        }
    )*};
}

impl TextDecorator for Links {
    type Annotation = ();

    unmarked!(
        decorate_em_start decorate_em_end,
        decorate_strong_start decorate_strong_end,
        decorate_strikeout_start decorate_strikeout_end,
        decorate_code_start decorate_code_end,
        decorate_superscript_start decorate_superscript_end
    );

    fn decorate_link_start(&mut self, address: &str) -> (String, ()) {
        self.0 = Some(address.trim().to_owned()).filter(|address| is_link(address));
        Default::default()
    }

    fn decorate_link_end(&mut self) -> String {
        self.0.take().map(|address| format!(" <{address}>")).unwrap_or_default()
    }

    fn decorate_preformat_first(&self) {}

    fn decorate_preformat_cont(&self) {}

    fn decorate_image(&mut self, _: &str, title: &str) -> (String, ()) {
        (title.to_owned(), ())
    }

    fn header_prefix(&self, _: usize) -> String {
        String::new()
    }

    fn quote_prefix(&self) -> String {
        String::new()
    }

    fn unordered_item_prefix(&self) -> String {
        String::new()
    }

    fn ordered_item_prefix(&self, _: i64) -> String {
        String::new()
    }

    fn make_subblock_decorator(&self) -> Self {
        Self(None)
    }
}
