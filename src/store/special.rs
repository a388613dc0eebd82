//! What servers and mail programs call the folders that have a purpose, in the common languages.

use std::sync::LazyLock;

use super::mail::utf7;
use crate::world::Folder;

/// Each folder's names, with the likeliest first.
const NAMES: [(Folder, &str); 6] = [
    (
        Folder::Inbox,
        "Inbox|Posteingang|Boîte de réception|Recibidos|Bandeja de entrada|Posta in arrivo|Caixa de entrada|Postvak IN|\
         Inkorgen|Indbakke|Innboks|Odebrane|Входящие|受信トレイ|收件箱",
    ),
    (
        Folder::Sent,
        "Sent|Sent Items|Sent Messages|Sent Mail|Gesendet|Gesendete Elemente|Gesendete Objekte|Messages envoyés|Envoyés|\
         Éléments envoyés|Enviados|Enviado|Elementos enviados|Itens enviados|E-mails enviados|Correio enviado|\
         Posta inviata|Inviati|Inviata|Verzonden|Verzonden items|Verzonden berichten|Skickat|Sendt|Sendte elementer|\
         Wysłane|Отправленные|送信済みメール|送信済み|已发邮件|已发送",
    ),
    (
        Folder::Drafts,
        "Drafts|Draft|Entwürfe|Brouillons|Borradores|Rascunhos|Bozze|Concepten|Utkast|Kladder|Wersje robocze|Черновики|\
         下書き|草稿",
    ),
    (
        Folder::Archive,
        "Archive|Archives|Archived|Archiv|Archiviert|Archivés|Archivo|Archivado|Archivados|Arquivo|Arquivado|Arquivados|\
         Archivio|Archiviati|Archief|Gearchiveerd|Arkiv|Archiwum|Архив|アーカイブ|归档",
    ),
    (
        Folder::Trash,
        "Trash|Deleted Items|Deleted Messages|Bin|Deleted|Papierkorb|Gelöschte Elemente|Gelöscht|Corbeille|\
         Éléments supprimés|Papelera|Elementos eliminados|Lixeira|Lixo|Itens excluídos|Cestino|Posta eliminata|\
         Prullenbak|Verwijderde items|Papperskorgen|Papirkurv|Kosz|Корзина|Удаленные|ゴミ箱|已删除邮件|已删除",
    ),
    (
        Folder::Junk,
        "Junk|Spam|Junk Email|Junk E-mail|Junk Mail|Bulk|Bulk Mail|Junk-E-Mail|Spamverdacht|Courrier indésirable|\
         Indésirables|Correo no deseado|Lixo eletrônico|Posta indesiderata|Ongewenste e-mail|Skräppost|Спам|迷惑メール|\
         垃圾邮件",
    ),
];

/// Gmail's archive. Anywhere else, these are names of the user's.
const ALL_MAIL: &str = "All Mail|Alle Nachrichten|Tous les messages|Todos|Todos os e-mails|Todo o correio|Tutti i messaggi|\
                        Alle e-mail|All e-post|Wszystkie|Вся почта|すべてのメール|所有邮件";

/// What a server may put them under.
const PARENTS: [&str; 3] = ["[gmail]", "[google mail]", "inbox"];

/// Without case, accents or odd spaces, and the same whether the accents were composed or not.
pub fn folded(name: &str) -> String {
    let plain =
        |c: char| if c.is_ascii() || c > '\u{36f}' { c.to_string() } else { deunicode::deunicode(&c.to_string()) };
    Vec::from_iter(name.split_whitespace()).join(" ").chars().map(plain).collect::<String>().to_lowercase()
}

/// The folder that has this name, and how likely a name it is for that folder, 0 being the likeliest.
pub fn purpose(name: &str) -> Option<(Folder, usize)> {
    static FOLDED: LazyLock<Vec<(Folder, Vec<String>)>> =
        LazyLock::new(|| NAMES.map(|(folder, names)| (folder, names.split('|').map(folded).collect())).into());
    let name = folded(&utf7::decode(name.trim_start_matches('.')));
    let under = |parent: &&str| Some((name.strip_prefix(*parent)?.strip_prefix(['/', '.'])?, parent.starts_with('[')));
    let (own, is_google) = PARENTS.iter().find_map(under).unwrap_or((&name, false));
    let own = own.trim_start_matches('.');
    if is_google && ALL_MAIL.split('|').any(|known| folded(known) == own) {
        return Some((Folder::Archive, 0));
    }
    // Beside Gmail's own folders, one called Trash is only a label.
    let rank = |at: usize| if is_google { at } else { at + 100 };
    FOLDED.iter().find_map(|(folder, names)| Some((folder.clone(), rank(names.iter().position(|known| known == own)?))))
}
