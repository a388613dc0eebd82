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

#[test]
fn work_details_are_read_changed_and_removed() {
    let card = "BEGIN:VCARD\nVERSION:3.0\nFN:Dan\nTITLE:Chef\nORG:Acme\\, Inc.;Sales\nADR;TYPE=home:;;1 Elm St;;;;\n\
                ADR;TYPE=work:;Floor 2;9 Oak Ave;Denver;;;\nTZ:-07:00\nX-MS-MANAGER:Ola\nEND:VCARD\n";
    let mut home = Home::with(&[("contacts/dan.vcf", card)]);
    let details = |one: &Person| [&one.job, &one.company, &one.office, &one.zone].map(String::clone);
    assert_eq!(details(&home.store.people()[0]), ["Chef", "Acme, Inc.", "Floor 2, 9 Oak Ave, Denver", "-07:00"]);
    for (wanted, written) in [
        (
            ["Cook; baker", "Pie, Ltd", "Room 4, Leeds", "Europe/London"],
            ["ORG:Pie\\, Ltd;Sales", "TZ;VALUE=text:Europe/London"],
        ),
        (["", "", "", ""], ["!ORG", "!MANAGER"]),
    ] {
        let (before, [job, company, office, zone]) = (home.store.people()[0].clone(), wanted.map(String::from));
        let manager = (!job.is_empty()).then(|| "Kim".into());
        let after = Person { job, company, office, zone, manager, ..before.clone() };
        home.apply(Change::SaveCard { before: Some(Box::new(before)), after: Box::new(after.clone()) });
        let office = if after.office.is_empty() { "1 Elm St".into() } else { after.office.clone() };
        assert_eq!(home.store.people(), [Person { office, ..after }]);
        assert_has(&home.read("contacts/dan.vcf"), &written);
    }
}

#[test]
fn a_change_touches_the_card_that_was_shown_and_only_as_it_was_shown() {
    let card = |name| format!("BEGIN:VCARD\r\nUID:same\r\nFN:{name}\r\nEND:VCARD\r\n");
    let mut home =
        Home::with(&[("contacts/a.vcf", &card("Al")), ("contacts/b.vcf", &["Bo", "Cy", "Di"].map(card).concat())]);
    let [al, bo, cy, _] = home.store.people().to_vec().try_into().unwrap();
    home.store.apply(&[Change::DeleteCard(bo), Change::DeleteCard(cy.clone())], "").unwrap();
    assert_eq!([home.read("contacts/a.vcf"), home.read("contacts/b.vcf")], ["Al", "Di"].map(card));
    fs::write(home.path("contacts/a.vcf"), card("Alice")).unwrap();
    for gone in [al, cy] {
        assert_eq!(home.refusal(Change::DeleteCard(gone)), "stale");
    }
}
