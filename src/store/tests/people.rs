//! Reading and changing contacts.

use super::*;
use crate::world::Person;

fn strings<const N: usize>(list: [&str; N]) -> Vec<String> {
    list.map(String::from).into()
}

#[test]
fn cards_of_every_version_are_read() {
    let mut home = Home::with(&[]);
    let cards: &[&[u8]] = &[
        b"BEGIN:VCARD\r\nVERSION:2.1\r\nN;CHARSET=ISO-8859-2;QUOTED-PRINTABLE:Wa=B3=\r\n=EAsa;Ola\r\n",
        b"PHOTO;BASE64:\r\nAAAA\r\n\r\nTEL;CELL:123\r\nEND:VCARD\r\n",
        b"BEGIN:VCARD\nVERSION:3.0\nFN:Zo\xeb Hart\\, Jr\nEMAIL:b@example.com\nitem1.EMAIL;type=pref:a@example.com\n",
        b"NICKNAME:Zo,mum\nX-MS-MANAGER:Ola\nEND:VCARD\n",
        b"begin:vcard\nversion:4.0\norg:Acme;Sales\ntel;value=uri:tel:+1-555\nend:vcard\n",
        b"BEGIN:VCARD\nVERSION:4.0\nKIND:group\nFN:Friends\nEND:VCARD\n",
    ];
    assert_has(&home.import(cards.concat()), &["3 contacts added; 1 skipped", "card 4: it is a group"]);
    assert_has(&home.import(cards.concat()), &["0 contacts added, 3 already there"]);
    let people: Vec<_> = home.store.people().iter().map(|one| Person { key: None, ..one.clone() }).collect();
    let wanted = [
        Person { name: "Acme".into(), company: "Acme".into(), phones: strings(["+1-555"]), ..Person::default() },
        Person { name: "Ola Wałęsa".into(), phones: strings(["123"]), ..Person::default() },
        Person {
            name: "Zoë Hart, Jr".into(),
            emails: strings(["a@example.com", "b@example.com"]),
            nicknames: strings(["Zo", "mum"]),
            manager: Some("Ola".into()),
            ..Person::default()
        },
    ];
    assert_eq!(people, wanted);
}

#[test]
fn an_edit_keeps_what_we_do_not_know() {
    let kept = "BEGIN:VCARD\r\nVERSION:3.0\r\nFN:Dan\r\nBDAY:1980-03-22\r\nitem1.EMAIL;TYPE=work:dan@example.com\r\n";
    let mut home = Home::with(&[("contacts/dan.vcf", &format!("{kept}TEL:1\r\nEND:VCARD\r\n"))]);
    let dan = Person {
        emails: strings(["dan@example.com", "d@example.org"]),
        phones: Vec::new(),
        ..home.store.people()[0].clone()
    };
    let before = Some(Box::new(home.store.people()[0].clone()));
    home.apply(Change::SaveCard { before, after: Box::new(dan.clone()) });
    assert_has(&home.read("contacts/dan.vcf"), &[&format!("{kept}EMAIL:d@example.org\r\nUID:"), "!TEL"]);
    assert_eq!(home.store.people(), [dan]);
}

#[test]
fn a_card_is_added_and_deleted() {
    let mut home = Home::with(&[]);
    let person = Person {
        key: Some(crate::world::CardKey("a/../b".into())),
        name: "Eve\nEMAIL:eve@example.com".into(),
        ..Person::default()
    };
    home.apply(Change::SaveCard { before: None, after: Box::new(person) });
    let [person] = home.store.people().to_vec().try_into().unwrap();
    assert_eq!((person.name.as_str(), person.emails.len()), ("Eve EMAIL:eve@example.com", 0));
    assert_eq!(home.only("contacts/").0.matches('/').count(), 1);
    home.apply(Change::DeleteCard(person));
    assert!(home.files().is_empty());
}
