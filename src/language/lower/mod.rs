//! From the checked tree to a typed [`Request`].
//!
//! Each function gives `None` for a form that it does not know, and each form's arguments are all accounted for, so a
//! form that is in the grammar and not here is refused, never passed over. A test lowers every form in every slot.

mod set;
mod time;

use super::gloss;
use super::request::{
    Aspect, Body, Detail, Edit, Enclosure, Filing, FolderName, Over, Patch, Request, Response, Set, Writing,
};
use super::{Expr, Invalid};
use set::{condition, filter, set, words};
use time::{days, length, timing, zone};

/// `program` must have passed the type checker.
pub fn lower(program: &Expr) -> Result<Request, Invalid> {
    request(program).ok_or_else(|| Invalid(format!("{program} has no meaning")))
}

fn each<T>(args: &[Expr], lower: fn(&Expr) -> Option<T>) -> Option<Vec<T>> {
    args.iter().map(lower).collect()
}

/// What may be left out, but must be known if it is there.
fn optional<T>(arg: Option<&Expr>, lower: impl Fn(&Expr) -> Option<T>) -> Option<Option<T>> {
    arg.map_or(Some(None), |arg| lower(arg).map(Some))
}

fn text(form: &Expr) -> Option<String> {
    form.args().first()?.text().map(String::from)
}

fn request(expr: &Expr) -> Option<Request> {
    let args = expr.args();
    let (first, rest) = (args.first(), args.get(1..).unwrap_or_default());
    let target = || set(first?);
    let fields = |args| patch(args).map(Box::new);
    let file = |filing| Some(Request::File(filing, target()?));
    let answer = |response| Some(Request::Answer(response, target()?, fields(rest)?));
    let find_zone = || optional(args.iter().find(|arg| matches!(arg.head(), "zone" | "zone-of")), zone);
    Some(match expr.head() {
        "do" => Request::Do(each(args, request)?),
        "if" => {
            let branch = |name| each(rest.iter().find(|arg| arg.head() == name).map_or(&[], Expr::args), request);
            let (then, otherwise) = (branch("then")?, branch("else")?);
            Request::If { condition: condition(first?)?, said: gloss::said_back(first?), then, otherwise }
        }
        "each" => {
            Request::Each(target().map(Over::Things).or_else(|| days(first?).map(Over::Days))?, each(rest, request)?)
        }

        "show" if first?.head() == "folders" => Request::ShowFolders,
        "show" if first?.head() == "calendars" => Request::ShowCalendars,
        "show" => {
            let named = rest.iter().find(|arg| arg.args().is_empty());
            Request::Show(target()?, optional(named, aspect)?, find_zone()?)
        }
        "read" => Request::Read(target()?),
        "refine" => Request::Refine(Box::new(filter(args)?)),
        "more" => Request::More,
        "free" => patch(args).map(|Patch { timing, with, .. }| Request::Free(Box::new(timing), with))?,
        "which-day" => Request::WhichDay(days(first?)?, find_zone()?),
        "whether" => Request::Whether(condition(first?)?, gloss::said_back(first?)),

        "create" => Request::Create(fields(args)?),
        "change" => Request::Change(target()?, fields(rest)?),
        "delete" => Request::Delete(target()?),
        "copy" => Request::Copy(target()?, fields(rest)?),
        "swap" => Request::Swap(each(args, set)?),
        "split" => Request::Split(target()?, fields(rest)?),
        "merge" => {
            let (events, title) = args.split_at(args.len() - usize::from(expr.has("title")));
            Request::Merge(each(events, set)?, fields(title)?)
        }
        "accept" => answer(Response::Accepted)?,
        "decline" => answer(Response::Declined)?,
        "tentative" => answer(Response::Maybe)?,
        "invite" => Request::Invite(target()?),

        "compose" => Request::Write(Writing::New, fields(args)?),
        "reply" => Request::Write(Writing::Reply(target()?), fields(rest)?),
        "reply-all" => Request::Write(Writing::ReplyAll(target()?), fields(rest)?),
        "forward" => Request::Write(Writing::Forward(target()?), fields(rest)?),
        "send" => Request::Send(optional(first, set)?),
        "keep" => Request::Keep,
        "resume" => Request::Resume(optional(first, set)?),

        "archive" => file(Filing::Move(FolderName::Archive))?,
        "restore" => {
            let mut target = target()?;
            if let Set::Mail(filter) = &mut target {
                filter.folder.get_or_insert(FolderName::Away);
            }
            Request::File(Filing::Move(FolderName::Inbox), target)
        }
        "junk" => file(Filing::Move(FolderName::Junk))?,
        "move" => file(Filing::Move(FolderName::Own(text(rest.first()?)?)))?,
        verb @ ("flag" | "unflag") => file(Filing::Flag(verb == "flag"))?,
        verb @ ("mark-read" | "mark-unread") => file(Filing::Unread(verb == "mark-unread"))?,
        "snooze" => file(Filing::Snooze(Box::new(patch(rest)?.timing)))?,
        "new-folder" => Request::NewFolder(text(expr)?),
        "save" => Request::Save(target()?, optional(rest.first(), text)?),
        "open" => Request::Open(target()?),
        "save-contact" => {
            let details = &args[usize::from(expr.has("of"))..];
            Request::SaveContact(optional(expr.value("of"), set)?, fields(details)?)
        }

        "confirm" => Request::Confirm,
        "discard" => Request::Discard,
        "undo" => Request::Undo,
        "pick" => Request::Pick(target()?),
        "thanks" => Request::Thanks,
        "noted" => Request::Noted,
        "hello" => Request::Hello,
        "help" => Request::Help,
        "again" => Request::Again,
        "unsupported" => Request::Unsupported,
        "cannot" => Request::Cannot(text(expr)?),
        _ => return None,
    })
}

fn aspect(expr: &Expr) -> Option<Aspect> {
    Some(match expr.head() {
        "when" => Aspect::When,
        "where" => Aspect::Where,
        "who" => Aspect::Who,
        "how-long" => Aspect::HowLong,
        "how-many" => Aspect::HowMany,
        "the-notes" => Aspect::Notes,
        "the-link" => Aspect::Link,
        "the-alarm" => Aspect::Alarm,
        "responses" => Aspect::Responses,
        _ => return None,
    })
}

fn patch(fields: &[Expr]) -> Option<Patch> {
    let mut patch = Patch::default();
    for field in fields {
        let value = field.args().first();
        let pair = || Some((text(field)?, field.args().get(1)?.text()?.to_owned()));
        match field.head() {
            "title" => patch.title = Some(words(value?)?),
            "with" => patch.with.push(set(value?)?),
            "without" => patch.without.push(set(value?)?),
            "add-line" => patch.edits.push(Edit::Append(words(value?)?)),
            "add-first" => patch.edits.push(Edit::Prepend(words(value?)?)),
            "replace" => patch.edits.push(pair().map(|(old, new)| Edit::Replace(old, new))?),
            "remove" => patch.edits.push(Edit::Remove(text(field)?)),
            "add-after" => patch.edits.push(pair().map(|(old, new)| Edit::After(old, new))?),
            "add-before" => patch.edits.push(pair().map(|(old, new)| Edit::Before(old, new))?),
            "drop-sentence" => patch.edits.push(Edit::DropSentence(value?.number())),
            "clear" => patch.clear.push(detail(value?)?),

            "place" => patch.place = Some(words(value?)?),
            "calendar" => patch.calendar = Some(text(field)?),
            "notes" => patch.notes = Some(words(value?)?),
            "alarm" => patch.alarms.push(optional(value, length)?),
            showing @ ("as-free" | "as-busy") => patch.transparent = Some(showing == "as-free"),
            "if-free" => patch.if_free = true,

            "to" => patch.to.push(set(value?)?),
            "cc" => patch.cc.push(set(value?)?),
            "bcc" => patch.bcc.push(set(value?)?),
            "subject" => patch.subject = Some(words(value?)?),
            "body" if value?.head() == "gist" => patch.body = Some(Body::Gist(text(value?)?)),
            "body" => patch.body = Some(Body::Words(words(value?)?)),
            "attach" => {
                patch.attach.push(text(field).map(Enclosure::File).or_else(|| set(value?).map(Enclosure::Parts))?)
            }
            "detach" => patch.detach.push(text(field)),
            "deliver" => patch.deliver = Some(self::patch(field.args())?.timing),

            "name" => patch.name = Some(text(field)?),
            "address" => patch.address = Some(text(field)?),
            "phone" => patch.phone = Some(text(field)?),
            "nickname" => patch.nickname = Some(text(field)?),
            "job" => patch.job = Some(text(field)?),
            "company" => patch.company = Some(text(field)?),
            "office" => patch.office = Some(text(field)?),
            "boss" => patch.boss = Some(set(value?)?),
            _ => timing(field, &mut patch.timing)?,
        }
    }
    Some(patch)
}

fn detail(expr: &Expr) -> Option<Detail> {
    Some(match expr.head() {
        "the-notes" => Detail::Notes,
        "the-alarm" => Detail::Alarm,
        "the-place" => Detail::Place,
        "the-repeat" => Detail::Repeat,
        "the-subject" => Detail::Subject,
        "the-cc" => Detail::Cc,
        "the-bcc" => Detail::Bcc,
        "the-delay" => Detail::Delay,
        "the-phone" => Detail::Phone,
        "the-address" => Detail::Address,
        "the-nickname" => Detail::Nickname,
        "the-job" => Detail::Job,
        "the-company" => Detail::Company,
        "the-office" => Detail::Office,
        "the-zone" => Detail::Zone,
        "the-boss" => Detail::Boss,
        _ => return None,
    })
}
