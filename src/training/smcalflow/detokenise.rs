//! Undoes the spaces that part of the corpus has around punctuation.

const CLITICS: [&str; 7] = ["'s", "'m", "'ll", "'d", "'ve", "'re", "n't"];
const SPLIT_WORDS: [(&str, &str); 9] = [
    ("gon", "na"),
    ("wan", "na"),
    ("got", "ta"),
    ("do", "nt"),
    ("ca", "nt"),
    ("wo", "nt"),
    ("did", "nt"),
    ("i", "m"),
    ("we", "d"),
];

/// Whether a reply ends as people write, which shows that its dialogue was never tokenised.
pub fn is_natural(reply: &str) -> bool {
    reply.strip_suffix(['.', '?']).is_some_and(|rest| !rest.ends_with(' '))
}

/// Labels hold offsets into the result, so a change here must be followed by one to them.
pub fn detokenise(text: &str) -> String {
    let tokens: Vec<&str> = text.split_whitespace().collect();
    let paired_apostrophes = tokens.iter().filter(|&&token| token == "'").count() % 2 == 0;
    // The tokeniser wrote both "5pm" and "5 pm" as the latter. In the rest of the corpus a third are joined.
    let join_meridiem = text.len().is_multiple_of(3);
    let (mut out, mut quoted, mut glued) = (String::new(), false, true);
    for (at, &token) in tokens.iter().enumerate() {
        let lower = token.to_lowercase().replace('’', "'");
        let previous = at.checked_sub(1).map_or(String::new(), |before| tokens[before].to_lowercase());
        let next = tokens.get(at + 1).copied().unwrap_or_default();
        let after_digit = previous.ends_with(|c: char| c.is_ascii_digit());
        let before_minutes = next.len() == 2 && next.chars().all(|c| c.is_ascii_digit());
        let (left, right) = match lower.as_str() {
            ":" | "." if after_digit && before_minutes => (true, true),
            "-" | "/" => (true, true),
            "'" if !paired_apostrophes => (true, false),
            "\"" | "'" => {
                quoted = !quoted;
                (!quoted, quoted)
            }
            "(" | "$" | "#" | "“" => (false, true),
            ")" | "%" | "”" => (true, false),
            "st" | "nd" | "rd" | "th" => (after_digit, false),
            "am" | "pm" => (after_digit && join_meridiem, false),
            "s" => (["that", "what", "it", "let", "there", "who"].contains(&previous.as_str()), false),
            word => {
                let closing = word.chars().all(|c| ".,?!:;".contains(c));
                (closing || CLITICS.contains(&word) || SPLIT_WORDS.contains(&(previous.as_str(), word)), false)
            }
        };
        if !glued && !left {
            out.push(' ');
        }
        out.push_str(token);
        glued = right;
    }
    out
}
