//! A small world, on Wednesday 10 March 2027 in New York, four days before the clocks go forward.

use jiff::ZonedDateTime;
use jiff::civil::DateTime;

use crate::world::{Address, Attendance, Calendar, CalendarId, Event, Folder, MemoryWorld, Message, Person};

/// Name, manager and nickname.
const PEOPLE: [(&str, &str, &str); 11] = [
    ("Noor Haddad", "Ines Duarte", ""),
    ("Ines Duarte", "Walter Obi", ""),
    ("Walter Obi", "", ""),
    ("Ken Sato", "Ines Duarte", ""),
    ("Marisol Vega", "Ines Duarte", ""),
    ("Robin Achebe", "Walter Obi", ""),
    ("Robin Falk", "Walter Obi", ""),
    ("Renée Dubois", "", ""),
    ("Michael Osei", "", ""),
    ("Salma Haddad", "", "Mum"),
    ("Yara Haddad", "", "Sister"),
];

/// Title, start, end, place and attendees. Those that share a title are a series.
const EVENTS: [(&str, &str, &str, &str, &[&str]); 12] = [
    ("Choir", "03-02T19:00", "03-02T20:30", "", &[]),
    ("Choir", "03-09T19:00", "03-09T20:30", "", &[]),
    ("Choir", "03-16T19:00", "03-16T20:30", "", &[]),
    ("Choir", "03-23T19:00", "03-23T20:30", "", &[]),
    ("Boiler service", "03-04T08:00", "03-04T09:00", "", &[]),
    ("Roadmap review", "03-10T14:00", "03-10T15:00", "Atrium", &["Ines Duarte", "Ken Sato"]),
    ("Supplier call", "03-11T09:00", "03-11T10:30", "", &["Robin Falk"]),
    ("Lunch with Otto", "03-11T12:30", "03-11T13:30", "Café Ruby", &[]),
    ("Optician", "03-11T16:00", "03-11T16:45", "", &[]),
    ("Hiring review", "03-12T11:00", "03-12T12:00", "", &["Marisol Vega"]),
    ("Trade fair", "03-18T00:00", "03-20T00:00", "Hall 2", &[]),
    ("Haircut", "05-06T17:00", "05-06T17:30", "", &[]),
];

/// Sender, subject, date and text. The first two are unread.
const MAIL: [(&str, &str, &str, &str); 6] = [
    ("Ken Sato", "Van hire", "03-10T09:30", "Is the van booked?"),
    ("Ines Duarte", "Rota", "03-10T07:45", "The April rota is up."),
    ("Renée Dubois", "Translations", "03-09T22:10", "The glossary needs one more pass."),
    ("Northwind Lettings", "Rent reminder", "03-05T08:00", "Rent is due on the first."),
    ("Ken Sato", "Stand design", "03-03T15:00", "Two options for the banners."),
    ("Pavel Horak", "Hello from Brno", "02-20T11:00", "Good to meet you at the fair."),
];

fn at(time: &str) -> ZonedDateTime {
    format!("2027-{time}").parse::<DateTime>().unwrap().in_tz("America/New_York").unwrap()
}

pub fn now() -> ZonedDateTime {
    at("03-10T10:00")
}

fn address(name: &str) -> Address {
    Address {
        name: name.into(),
        email: format!("{}@example.com", deunicode::deunicode(name).to_lowercase().replace(' ', ".")),
    }
}

pub fn world() -> MemoryWorld {
    let mut people = PEOPLE.map(|(name, manager, nickname)| Person {
        name: name.into(),
        emails: vec![address(name).email],
        nicknames: (!nickname.is_empty()).then(|| nickname.into()).into_iter().collect(),
        phones: (name == "Ken Sato").then(|| "555 0188".into()).into_iter().collect(),
        manager: (!manager.is_empty()).then(|| manager.into()),
        ..Person::default()
    });
    let mut events = EVENTS.map(|(title, start, end, place, guests)| Event {
        occurrence: (title == "Choir").then(|| at(start).timestamp()),
        all_day: start.ends_with("00:00"),
        location: place.into(),
        attendees: guests.iter().map(|name| address(name)).collect(),
        ..Event::new(title, title, at(start), at(end))
    });
    let mut mail = MAIL.map(|(from, subject, date, text)| Message {
        id: subject.into(),
        folder: Folder::Inbox,
        from: address(from).into(),
        to: [address("Noor Haddad")].into(),
        references: Vec::new(),
        subject: subject.into(),
        date: at(date).timestamp(),
        text: text.into(),
        attachments: Vec::new(),
        unread: date.starts_with("03-10"),
        ..Message::default()
    });
    mail[0].references = vec!["first".into()];
    mail[3].reply_to = [address("Accounts")].into();
    mail[4].cc = [address("Marisol Vega")].into();
    mail[4].attachments = vec!["banner-a.pdf".into(), "stand.jpg".into()];
    for (at, job, company, office, zone) in [
        (3, "Logistics Manager", "Acme", "Tokyo", ""),
        (4, "Designer", "Acme", "Leeds", "Europe/London"),
        (5, "Piano tuner", "Keys & Co", "", ""),
        (8, "GP", "Elm Surgery", "", ""),
    ] {
        let person = &mut people[at];
        (person.job, person.company, person.office, person.zone) =
            (job.into(), company.into(), office.into(), zone.into());
    }
    events[5].responses = vec![(address("Ines Duarte").email, Attendance::Accepted)];
    events[5].notes = "Join at https://meet.example.com/r7.".into();
    events[6].organiser = Some(address("Robin Falk"));
    let calendar =
        |name: &str| Calendar { id: CalendarId(name.into()), name: name.into(), read_only: name == "Holidays" };
    MemoryWorld::new(address("Noor Haddad"), people.into(), events.into(), mail.into())
        .with_places(vec![Folder::Own("Bills".into())], ["Work", "Home", "Holidays"].map(calendar).into())
}
