//! Makes cards of a table of contacts, as Google, Outlook, Thunderbird or a spreadsheet saves it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use csv::StringRecord;

use super::{Imported, Source};
use crate::store::content::{Component, Property, escape};
use crate::store::special::folded;
use crate::store::text;

/// How many rows may stand above the header.
const MAX_TITLES: usize = 20;
/// Google's mark between the values in one cell.
const SEVERAL: &str = ":::";
/// What Outlook writes where it has nothing to say.
const BLANKS: [&str; 6] = ["", "0/0/00", "Unspecified", "Normal", "False", "FALSE"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Field {
    Name,
    Given,
    Middle,
    Family,
    Prefix,
    Suffix,
    Nickname,
    Email,
    /// With its TYPE.
    Phone(&'static str),
    Company,
    Department,
    Job,
    Manager,
    Birthday,
    Notes,
    Website,
    Groups,
    /// The address's TYPE and number, and the place of this part in an ADR.
    Address(&'static str, u32, usize),
    /// Says again what another column says, or what kind of value it has.
    Needless,
}

/// Headers in lower case, without spaces, punctuation, numbers, or the word "value".
const HEADERS: [(Field, &str); 22] = [
    (Field::Name, "name fullname displayname contactname anzeigename"),
    (Field::Given, "firstname givenname forename first vorname prenom nombre"),
    (Field::Middle, "middlename additionalname weiterevornamen"),
    (Field::Family, "lastname familyname surname last nachname nom nomdefamille apellidos"),
    (Field::Prefix, "nameprefix anrede"),
    (Field::Suffix, "namesuffix suffix"),
    (Field::Nickname, "nickname spitzname surnom"),
    (
        Field::Email,
        "email emailaddress primaryemail secondaryemail emailadresse adressedemessagerie direcciondecorreoelectronico",
    ),
    (Field::Phone(""), "phone phonenumber telephone tel telefon primaryphone otherphone"),
    (Field::Phone("CELL"), "mobile mobilephone mobilenumber cell cellphone mobiltelefon telmobile telefonomovil"),
    (Field::Phone("HOME"), "homephone telefonprivat telephonedomicile"),
    (Field::Phone("WORK"), "businessphone workphone companymainphone telefongeschaftlich telephonebureau"),
    (Field::Company, "company organization organisation organizationname firma societe"),
    (Field::Department, "department organizationdepartment abteilung"),
    (Field::Job, "jobtitle organizationtitle position"),
    (Field::Manager, "managersname manager"),
    (Field::Birthday, "birthday geburtstag"),
    (Field::Notes, "notes note notizen"),
    (Field::Website, "website webpage personalwebpage"),
    (Field::Groups, "labels groupmembership categories"),
    (
        Field::Needless,
        "emaillabel emailtype emaildisplayname phonelabel phonetype websitelabel websitetype fileas initials",
    ),
    (Field::Needless, "addresslabel addresstype addressformatted organizationtype priority private sensitivity"),
];
/// The parts of an ADR, in its order.
const ADDRESS_PARTS: [&str; 7] = [
    "pobox addresspobox",
    "extendedaddress",
    "street address",
    "city",
    "state region",
    "postalcode zipcode",
    "country countryregion",
];

fn field_of(header: &str) -> Option<Field> {
    let header = folded(header);
    let letters: String = header.chars().filter(char::is_ascii_alphabetic).collect();
    let name = letters.strip_suffix("value").unwrap_or(&letters);
    let is_among = |names: &str, name: &str| names.split(' ').any(|known| known == name);
    let address = |(start, kind): (&str, &'static str)| {
        let part = ADDRESS_PARTS
            .iter()
            .position(|names| name.strip_prefix(start).is_some_and(|rest| is_among(names, rest)))?;
        // Google numbers its addresses, and Outlook the lines of a street.
        let number = header.chars().find_map(|c| c.to_digit(10)).filter(|_| start == "address");
        Some(Field::Address(kind, number.unwrap_or(1), part))
    };
    let starts =
        [("business", "WORK"), ("work", "WORK"), ("home", "HOME"), ("other", "OTHER"), ("address", ""), ("", "")];
    let known = HEADERS.iter().find(|(_, names)| is_among(names, name)).map(|(field, _)| *field);
    known.or_else(|| starts.into_iter().find_map(address))
}

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    reader.into_records().map_while(Result::ok)
}

/// The delimiter, and how many rows there are above the header. That has a name, and a way to reach the person.
fn find_header(text: &str) -> Option<(u8, usize)> {
    let is_header = |row: StringRecord| {
        let fields: Vec<_> = row.iter().filter_map(field_of).collect();
        fields.iter().any(|field| matches!(field, Field::Name | Field::Given | Field::Family))
            && fields.iter().any(|field| matches!(field, Field::Email | Field::Phone(_)))
    };
    b",;\t|"
        .iter()
        .find_map(|&delimiter| Some((delimiter, rows(text, delimiter).take(MAX_TITLES).position(is_header)?)))
}

pub fn is_contacts(head: &[u8]) -> bool {
    find_header(&String::from_utf8_lossy(head)).is_some()
}

/// Without the marks that keep a spreadsheet from taking it for a number or a formula.
fn plain(cell: &str) -> String {
    let cell = cell.replace(['\u{a0}', '\u{202f}'], " ").replace('\u{200b}', "");
    let cell = cell.trim();
    let bare = cell.strip_prefix("=\"").or(cell.strip_prefix('"')).and_then(|rest| rest.strip_suffix('"'));
    let number = cell.strip_prefix('\'').filter(|rest| rest.starts_with(|c: char| c == '+' || c.is_ascii_digit()));
    text::clean(bare.filter(|bare| !bare.contains('"')).or(number).unwrap_or(cell))
}

pub fn cards(source: &Source, bytes: &[u8], imported: &mut Imported) -> Result<Vec<Component>> {
    let text = text::decode(bytes, None);
    let (delimiter, titles) = find_header(&text).context("it has no header")?;
    let mut rows = rows(&text, delimiter).skip(titles);
    let header = rows.next().unwrap_or_default();
    let fields: Vec<_> = header.iter().map(field_of).collect();
    let (mut cards, mut unknown) = (Vec::new(), BTreeSet::new());
    for row in rows.filter(|row| row.iter().ne(header.iter())) {
        let line = format!("line {}", row.position().map_or(0, csv::Position::line));
        let mut cells = Cells(BTreeMap::new());
        let filled = row.iter().map(plain).enumerate().filter(|(_, cell)| !BLANKS.contains(&cell.as_str()));
        let mut is_too_long = false;
        for (at, cell) in filled {
            match fields.get(at) {
                Some(Some(field)) => cells.0.entry(*field).or_default().push(cell),
                Some(None) => _ = unknown.insert(at),
                None => is_too_long = true,
            }
        }
        let mut faults = Vec::new();
        match cells.card(is_too_long, &mut faults) {
            _ if cells.0.is_empty() => {}
            Ok(_) if row.len() == 1 => imported.note(source, &format!("skipped {line}: it is not a row of the table")),
            Ok(card) => cards.push(card),
            Err(error) => imported.skip(source, &line, &error),
        }
        faults.iter().for_each(|fault| imported.note(source, &format!("{line}: {fault}, and is left out")));
    }
    if !unknown.is_empty() {
        let names: Vec<_> = unknown.into_iter().map(|at| format!("\"{}\"", header[at].trim())).collect();
        imported.note(source, &format!("these columns are left out: {}", names.join(", ")));
    }
    Ok(cards)
}

/// The cells of a row that say something.
struct Cells(BTreeMap<Field, Vec<String>>);

impl Cells {
    fn values(&self, field: Field) -> impl Iterator<Item = &str> {
        let cells = self.0.get(&field).into_iter().flatten();
        cells.flat_map(|cell| cell.split(SEVERAL)).map(str::trim).filter(|value| !value.is_empty())
    }

    fn first(&self, field: Field) -> &str {
        self.values(field).next().unwrap_or_default()
    }

    fn card(&self, is_too_long: bool, faults: &mut Vec<String>) -> Result<Component> {
        ensure!(!is_too_long, "it has more cells than the header; put quotes around a cell that holds the separator");
        let parts =
            [Field::Family, Field::Given, Field::Middle, Field::Prefix, Field::Suffix].map(|one| self.first(one));
        let words = [parts[1], parts[2], parts[0]].into_iter().filter(|part| !part.is_empty());
        let name = self.values(Field::Name).next().map_or_else(|| Vec::from_iter(words).join(" "), String::from);
        ensure!(!name.contains('\n') && !self.first(Field::Email).contains('\n'), "a quote in it is never closed");
        let mut reach = self.emails(faults);
        reach.extend(self.phones(faults));
        let fallback = [self.first(Field::Company).to_owned()].into_iter().chain(reach.iter().map(Property::text));
        let name = [name].into_iter().chain(fallback).find(|name| !name.is_empty()).context("it names nobody")?;

        let structured = |name, parts: &[&str]| {
            Property::new(name, &[], &Vec::from_iter(parts.iter().map(|part| escape(part))).join(";"))
        };
        let mut card =
            vec![Property::new("VERSION", &[], "3.0"), Property::from_text("FN", &name), structured("N", &parts)];
        card.append(&mut reach);
        let work = [self.first(Field::Company), self.first(Field::Department)];
        card.extend((work != ["", ""]).then(|| structured("ORG", &work[..if work[1].is_empty() { 1 } else { 2 }])));
        for (field, name) in [
            (Field::Nickname, "NICKNAME"),
            (Field::Job, "TITLE"),
            (Field::Manager, "X-MS-MANAGER"),
            (Field::Website, "URL"),
        ] {
            card.extend(self.values(field).map(|value| Property::from_text(name, value)));
        }
        let groups = self.values(Field::Groups).filter(|group| !group.starts_with("* "));
        card.extend(groups.map(|group| Property::from_text("CATEGORIES", group)));
        for ((kind, _), parts) in self.addresses() {
            let parts = parts.map(|lines| lines.join(", "));
            card.push(
                structured("ADR", &parts.each_ref().map(String::as_str))
                    .with("TYPE", Some(kind).filter(|kind| !kind.is_empty())),
            );
        }
        // Outlook's 4/5/1980 could be in April or in May, so it is kept as it was written.
        let mut notes = Vec::from_iter(self.values(Field::Notes).map(String::from));
        match self.first(Field::Birthday) {
            "" => {}
            day if day.parse::<jiff::civil::Date>().is_ok() => card.push(Property::from_text("BDAY", day)),
            day => notes.push(format!("Birthday: {day}")),
        }
        card.extend((!notes.is_empty()).then(|| Property::from_text("NOTE", &notes.join("\n"))));
        Ok(Component::new("VCARD", card))
    }

    fn emails(&self, faults: &mut Vec<String>) -> Vec<Property> {
        let mut emails = Vec::new();
        for value in self.values(Field::Email).flat_map(|cell| cell.split([';', ','])) {
            let bare = value.rsplit('<').next().unwrap_or(value).trim().trim_end_matches('>');
            match text::checked_email(text::without_scheme(bare, "mailto:")) {
                Ok(email) => emails.push(Property::from_text("EMAIL", email)),
                Err(_) if bare.is_empty() => {}
                Err(error) => faults.push(error.to_string()),
            }
        }
        emails
    }

    fn phones(&self, faults: &mut Vec<String>) -> Vec<Property> {
        let mut phones = Vec::new();
        for kind in ["", "CELL", "WORK", "HOME"] {
            for number in self.values(Field::Phone(kind)) {
                if number.contains("E+") || number.starts_with('#') {
                    faults.push(format!("the phone number {number} has been spoilt by a spreadsheet"));
                } else {
                    phones.push(
                        Property::from_text("TEL", number).with("TYPE", Some(kind).filter(|kind| !kind.is_empty())),
                    );
                }
            }
        }
        phones
    }

    fn addresses(&self) -> BTreeMap<(&'static str, u32), [Vec<&str>; 7]> {
        let mut addresses = BTreeMap::<_, [Vec<_>; 7]>::new();
        for &field in self.0.keys() {
            if let Field::Address(kind, number, part) = field {
                addresses.entry((kind, number)).or_default()[part].extend(self.values(field).flat_map(str::lines));
            }
        }
        addresses
    }
}
