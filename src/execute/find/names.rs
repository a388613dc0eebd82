//! How well a name as typed fits a person.

use std::collections::HashMap;
use std::sync::LazyLock;

use foldhash::fast::RandomState as Quick;

use super::words::{keywords, unquoted, words};
use crate::world::Person;

/// Words for the same relation.
const RELATIONS: [&str; 12] = [
    "mom mum mother mommy mummy mama mamma momma ma mam",
    "dad father daddy papa pa pop pops",
    "brother bro",
    "sister sis",
    "grandma grandmother granny gran nana grandmom",
    "grandpa grandfather granddad grandad gramps",
    "wife wifey missus",
    "husband hubby",
    "aunt auntie aunty",
    "girlfriend gf",
    "boyfriend bf",
    "doctor dr doc",
];

/// Short forms that are not simply the start of the name.
const SHORT_FORMS: [&str; 16] = [
    "michael mike",
    "robert bob bobby",
    "william bill billy",
    "james jim jimmy",
    "thomas tomas tom tommy",
    "david dave",
    "joseph joe",
    "richard rick dick",
    "elizabeth liz beth",
    "katherine catherine kate katie",
    "charles charlie chuck",
    "stephen steven steve",
    "anthony tony",
    "andrew andy",
    "abigail abby",
    "nicholas nick",
];

/// Words that come with a name without being part of it.
const TRIMMINGS: [&str; 19] = [
    "boss",
    "manager",
    "supervisor",
    "mr",
    "mrs",
    "ms",
    "miss",
    "dr",
    "prof",
    "friend",
    "colleague",
    "coworker",
    "contact",
    "email",
    "mail",
    "address",
    "work",
    "dear",
    "named",
];

/// From worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It may be someone else: ask before acting on it.
    Doubtful,
    /// With a slip that makes no other name, or with extra words.
    Loose,
    /// A first name, a last name or a nickname.
    Part,
    Full,
}

/// The number of each word's group. A large mailbox has thousands of names to compare.
type Groups = LazyLock<HashMap<&'static str, usize, Quick>>;

static RELATION_GROUPS: Groups = LazyLock::new(|| numbered(&RELATIONS));
static SHORT_FORM_GROUPS: Groups = LazyLock::new(|| numbered(&SHORT_FORMS));

fn numbered(groups: &[&'static str]) -> HashMap<&'static str, usize, Quick> {
    groups.iter().enumerate().flat_map(|(number, group)| group.split(' ').map(move |word| (word, number))).collect()
}

fn grouped(groups: &Groups, one: &str, other: &str) -> bool {
    one == other || groups.get(one).is_some_and(|group| groups.get(other) == Some(group))
}

/// Swapped or doubled letters, or a possessive without its apostrophe.
fn is_slip(typed: &str, name: &str) -> bool {
    let letters = |word: &str, sorted: bool| {
        let mut letters = word.as_bytes().to_vec();
        if sorted {
            letters.sort_unstable()
        } else {
            letters.dedup()
        }
        letters
    };
    let swapped = || letters(typed, true) == letters(name, true) && strsim::osa_distance(typed, name) == 1;
    typed.strip_suffix('s') == Some(name)
        || (name.len() >= 4 && typed.len() == name.len() && swapped())
        || (name.len() >= 4 && typed.len().abs_diff(name.len()) == 1 && letters(typed, false) == letters(name, false))
}

fn resembles(typed: &str, name: &str) -> bool {
    let (short, long) = (typed.len().min(name.len()), typed.len().max(name.len()));
    let allowed = if long >= 8 { 2 } else { usize::from(long >= 4) };
    (short >= 3 && (name.starts_with(typed) || typed.starts_with(name)))
        || (long - short <= allowed && strsim::osa_distance(typed, name) <= allowed)
        || grouped(&SHORT_FORM_GROUPS, typed, name)
}

/// Their name or, where only an address is known, its first part: "ana.costa".
pub fn known_as(person: &Person) -> &str {
    let mailbox = person.emails.first().and_then(|email| email.split('@').next());
    mailbox.filter(|_| person.name.is_empty()).unwrap_or(&person.name)
}

/// A name as typed, ready to compare.
pub struct Name {
    all: Vec<String>,
    core: Vec<String>,
}

impl Name {
    pub fn new(typed: &str) -> Self {
        let mut all = keywords(typed);
        if matches!(&all.join(" ")[..], "other half" | "better half" | "significant other") {
            all = vec!["partner".into()];
        }
        let core: Vec<String> = all.iter().filter(|word| !TRIMMINGS.contains(&word.as_str())).cloned().collect();
        Self { core: if core.is_empty() { all.clone() } else { core }, all }
    }

    pub fn fit(&self, person: &Person) -> Option<Fit> {
        let mut name = keywords(known_as(person));
        if self.all.is_empty() {
            return None;
        }
        if name.len() > 1 && (name == self.all || name == self.core) {
            return Some(Fit::Full);
        }
        let parts = name.len();
        name.extend(person.nicknames.iter().flat_map(|nickname| keywords(nickname)));
        let each = |same: &dyn Fn(&str, &str) -> bool| {
            self.core.iter().filter(|typed| name.iter().any(|part| same(typed, part))).count()
        };
        let same = |typed: &str, part: &str| {
            let is_general = |word: &str| matches!(word, "partner" | "spouse");
            grouped(&RELATION_GROUPS, typed, part)
                || (is_partner(typed) && is_partner(part) && (is_general(typed) || is_general(part)))
        };
        let nearly = |typed: &str, part: &str| {
            same(typed, part) || is_slip(typed, part) || typed.strip_suffix('s').is_some_and(|typed| same(typed, part))
        };
        let mailbox = |email: &String| email.split('@').next().is_some_and(|local| words(local) == self.all);
        let (wanted, exact) = (self.core.len(), each(&same));
        if exact == wanted {
            Some(Fit::Part)
        } else if each(&nearly) == wanted
            || (parts > 1 && exact >= parts)
            || person.emails.iter().any(mailbox)
            || (exact > 0
                && self.core.iter().filter(|word| is_relation(word)).count() + exact == wanted
                && parts == name.len())
        {
            Some(Fit::Loose)
        } else {
            let similar = each(&|typed, part| nearly(typed, part) || resembles(typed, part));
            (similar == wanted || (exact > 0 && 2 * similar >= wanted)).then_some(Fit::Doubtful)
        }
    }

    /// Whether it is a near miss in every word, as a typo is and a namesake is not.
    pub fn could_be(&self, person: &Person) -> bool {
        let name = keywords(&person.name);
        self.core.iter().all(|typed| name.iter().any(|part| typed == part || resembles(typed, part)))
    }

    /// Whether a domain's words spell it, run together or not.
    pub fn is_firm(&self, domain: &[String]) -> bool {
        self.is_in(domain) || (self.core.len() > 1 && domain.contains(&self.core.concat()))
    }

    /// Whether a title or a place mentions it.
    pub fn is_in(&self, text: &[String]) -> bool {
        let said = |typed: &String| {
            text.iter()
                .any(|word| grouped(&RELATION_GROUPS, typed, word) || is_slip(word, typed) || is_slip(typed, word))
        };
        !self.core.is_empty() && self.core.iter().all(said)
    }
}

/// Words for whoever one lives with, which fit a card that says which.
fn is_partner(word: &str) -> bool {
    matches!(word, "partner" | "spouse" | "wife" | "husband" | "boyfriend" | "girlfriend")
}

fn is_relation(word: &str) -> bool {
    RELATION_GROUPS.contains_key(word)
}

/// The address in a text, typed as one or spoken as "kim at example dot org".
pub fn typed_address(text: &str) -> Option<String> {
    let text = unquoted(text);
    let spoken = text.split_whitespace().map(|word| match word.to_lowercase().as_str() {
        "at" => "@",
        "dot" => ".",
        "underscore" => "_",
        "dash" | "hyphen" => "-",
        _ => word,
    });
    let spoken: String = spoken.collect();
    let address = |word: &str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let (local, domain) = word.split_once('@')?;
        let plain = |part: &str, extra: &str| part.chars().all(|c| c.is_alphanumeric() || extra.contains(c));
        let valid = !local.is_empty() && plain(local, "._+-'%=&#") && plain(domain, ".-") && domain.contains('.');
        valid.then(|| word.to_owned())
    };
    text.split_whitespace().find_map(address).or_else(|| address(&spoken))
}
