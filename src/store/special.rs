//! What servers and mail programs call the folders that have a purpose, in the common languages.

use mail_parser::decoders::charsets::map::charset_decoder;

/// Each folder's key in the settings, and its names with the likeliest first.
const NAMES: [(&str, &str); 6] = [
    (
        "inbox",
        "Inbox|Posteingang|Boîte de réception|Recibidos|Bandeja de entrada|Posta in arrivo|Caixa de entrada|Postvak IN|\
         Inkorgen|Indbakke|Innboks|Odebrane|Входящие|受信トレイ|收件箱",
    ),
    (
        "sent",
        "Sent|Sent Items|Sent Messages|Sent Mail|Gesendet|Gesendete Elemente|Gesendete Objekte|Messages envoyés|Envoyés|\
         Éléments envoyés|Enviados|Enviado|Elementos enviados|Itens enviados|E-mails enviados|Correio enviado|\
         Posta inviata|Inviati|Inviata|Verzonden|Verzonden items|Verzonden berichten|Skickat|Sendt|Sendte elementer|\
         Wysłane|Отправленные|送信済みメール|送信済み|已发邮件|已发送",
    ),
    (
        "drafts",
        "Drafts|Draft|Entwürfe|Brouillons|Borradores|Rascunhos|Bozze|Concepten|Utkast|Kladder|Wersje robocze|Черновики|\
         下書き|草稿",
    ),
    (
        "archive",
        "Archive|Archives|Archived|Archiv|Archiviert|Archivés|Archivo|Archivado|Archivados|Arquivo|Arquivado|Arquivados|\
         Archivio|Archiviati|Archief|Gearchiveerd|Arkiv|Archiwum|Архив|アーカイブ|归档|All Mail|Alle Nachrichten|\
         Tous les messages|Todos|Todos os e-mails|Todo o correio|Tutti i messaggi|Alle e-mail|All e-post|Wszystkie|\
         Вся почта|すべてのメール|所有邮件",
    ),
    (
        "trash",
        "Trash|Deleted Items|Deleted Messages|Bin|Deleted|Papierkorb|Gelöschte Elemente|Gelöscht|Corbeille|\
         Éléments supprimés|Papelera|Elementos eliminados|Lixeira|Lixo|Itens excluídos|Cestino|Posta eliminata|\
         Prullenbak|Verwijderde items|Papperskorgen|Papirkurv|Kosz|Корзина|Удаленные|ゴミ箱|已删除邮件|已删除",
    ),
    (
        "junk",
        "Junk|Spam|Junk Email|Junk E-mail|Junk Mail|Bulk|Bulk Mail|Junk-E-Mail|Spamverdacht|Courrier indésirable|\
         Indésirables|Correo no deseado|Lixo eletrônico|Posta indesiderata|Ongewenste e-mail|Skräppost|Спам|迷惑メール|\
         垃圾邮件",
    ),
];

/// What a server may put them under.
const PARENTS: [&str; 3] = ["[gmail]", "[google mail]", "inbox"];

/// Without case, accents or odd spaces, and the same whether the accents were composed or not.
pub fn folded(name: &str) -> String {
    let plain =
        |c: char| if c.is_ascii() || c > '\u{36f}' { c.to_string() } else { deunicode::deunicode(&c.to_string()) };
    Vec::from_iter(name.split_whitespace()).join(" ").chars().map(plain).collect::<String>().to_lowercase()
}

/// IMAP's modified UTF-7, in which mbsync before 1.5 leaves the names of folders.
fn decoded(name: &str) -> String {
    let mut parts = name.split('&');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += &match (part.split_once('-'), charset_decoder(b"utf-7")) {
            (Some(("", rest)), _) => format!("&{rest}"),
            (Some((code, rest)), Some(decode)) => decode(format!("+{}-", code.replace(',', "/")).as_bytes()) + rest,
            _ => format!("&{part}"),
        };
    }
    text
}

/// The key of the folder that has this name, and how likely a name it is for that folder, 0 being the likeliest.
pub fn purpose(name: &str) -> Option<(&'static str, usize)> {
    static FOLDED: std::sync::LazyLock<Vec<(&str, Vec<String>)>> =
        std::sync::LazyLock::new(|| NAMES.map(|(key, names)| (key, names.split('|').map(folded).collect())).into());
    let name = folded(&decoded(name.trim_start_matches('.')));
    let under = |parent: &&str| Some((name.strip_prefix(*parent)?.strip_prefix(['/', '.'])?, parent.starts_with('[')));
    let (own, is_google) = PARENTS.iter().find_map(under).unwrap_or((&name, false));
    let own = own.trim_start_matches('.');
    // Beside Gmail's own folders, one called Trash is only a label.
    let rank = |at: usize| if is_google { at } else { at + 100 };
    FOLDED.iter().find_map(|(key, names)| Some((*key, rank(names.iter().position(|known| known == own)?))))
}
