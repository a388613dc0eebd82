//! What a sentence says on its surface. The corpus's programs often know more, and labels must follow the words.

const CARDINALS: &str = "zero one two three four five six seven eight nine ten eleven twelve";
const ORDINALS: &str = "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth \
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth";

pub struct Sentence {
    pub text: String,
    /// Runs of letters and runs of digits, in lower case.
    pub words: Vec<String>,
}

impl Sentence {
    pub fn new(text: &str) -> Self {
        let chars: Vec<char> = text.to_lowercase().chars().collect();
        let runs = chars.chunk_by(|a, b| (a.is_alphabetic(), a.is_numeric()) == (b.is_alphabetic(), b.is_numeric()));
        let words = runs.filter(|run| run[0].is_alphanumeric()).map(String::from_iter).collect();
        Self { text: text.to_owned(), words }
    }

    /// Whether it holds any of these phrases, which are separated by `|`. A word that ends in `*` is a prefix.
    pub fn says(&self, phrases: &str) -> bool {
        phrases.split('|').any(|phrase| {
            let wanted: Vec<&str> = phrase.split_whitespace().collect();
            let fits = |run: &[String]| run.iter().zip(&wanted).all(|(word, wanted)| matches(word, wanted));
            !wanted.is_empty() && self.words.windows(wanted.len()).any(fits)
        })
    }

    /// Whether it holds nothing but these words.
    pub fn says_only(&self, allowed: &str) -> bool {
        self.words.iter().all(|word| allowed.split('|').any(|allowed| matches(word, allowed)))
    }

    /// Whether it holds this word, give or take a slip of the finger.
    pub fn says_roughly(&self, wanted: &str) -> bool {
        let slips = if wanted.len() > 6 { 2 } else { 1 };
        self.words.iter().any(|word| strsim::damerau_levenshtein(word, wanted) <= slips)
    }

    pub fn says_digits(&self, number: u32) -> bool {
        self.words.iter().any(|word| word.parse() == Ok(number))
    }

    pub fn says_number(&self, number: u32) -> bool {
        let spelled = |names: &str| names.split_whitespace().nth(number as usize).is_some_and(|name| self.says(name));
        self.says_digits(number)
            || spelled(CARDINALS)
            || spelled(ORDINALS)
            || (number > 12 && self.says("twenty|thirt*"))
    }

    /// The sentence's own spelling of an annotated string, as whole words, whatever its case and spacing.
    pub fn spelling(&self, literal: &str) -> Option<&str> {
        let fold = |c: char| if c == '’' { '\'' } else { c.to_ascii_lowercase() };
        let wanted: Vec<char> = literal.chars().filter(|c| !c.is_whitespace()).map(fold).collect();
        let chars: Vec<(usize, char)> = self.text.char_indices().filter(|(_, c)| !c.is_whitespace()).collect();
        let found = chars.windows(wanted.len().max(1)).filter_map(|run| {
            let (&(start, _), &(last, c)) = (run.first()?, run.last()?);
            let end = last + c.len_utf8();
            // Annotators drop endings: "Greg" for "Gregs", "party" for "partys".
            let ending: usize = self.text[end..].chars().take_while(|c| c.is_alphanumeric()).map(char::len_utf8).sum();
            let fits = run.iter().map(|&(_, c)| fold(c)).eq(wanted.iter().copied())
                && !self.text[..start].ends_with(char::is_alphanumeric)
                && (ending == 0 || (ending <= 3 && wanted.len() > 2));
            fits.then(|| (ending, &self.text[start..end + ending]))
        });
        found.min_by_key(|&(ending, _)| ending).map(|(_, text)| text).or_else(|| self.misspelling(literal))
    }

    /// Annotators also correct typos.
    fn misspelling(&self, literal: &str) -> Option<&str> {
        let (literal, text) = (literal.to_lowercase(), self.text.as_str());
        let starts: Vec<usize> = text
            .char_indices()
            .filter(|&(at, c)| c.is_alphanumeric() && !text[..at].ends_with(char::is_alphanumeric))
            .map(|(at, _)| at)
            .collect();
        let end = |start: usize| text[start..].find(|c: char| !c.is_alphanumeric()).map_or(text.len(), |n| start + n);
        let spans = starts.iter().enumerate().flat_map(|(first, &start)| {
            starts[first..].iter().take(literal.split(' ').count() + 1).map(move |&last| &text[start..end(last)])
        });
        spans
            .map(|span| (strsim::damerau_levenshtein(&span.to_lowercase(), &literal), span))
            .filter(|&(slips, _)| slips <= (literal.len() / 5).min(2))
            .min_by_key(|&(slips, _)| slips)
            .map(|(_, span)| span)
    }
}

fn matches(word: &str, wanted: &str) -> bool {
    wanted.strip_suffix('*').map_or(word == wanted, |prefix| word.starts_with(prefix))
}
