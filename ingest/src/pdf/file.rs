//! An open PDF: its objects, streams and pages.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::rc::Rc;

use lorebase_document::{Failure, FailureCode, Options};
use pdf_oxide::PdfDocument;
use pdf_oxide::encryption::EncryptionHandler;
use pdf_oxide::object::{Object, ObjectRef};
use pdf_oxide::optional_content::decode_pdf_text_string;

use super::geometry::{FLIP, Rect};

pub(super) struct File {
    pub document: PdfDocument,
    /// `pdf_oxide` decrypts strings as it loads them, but offers no way to decrypt a given stream.
    cipher: Option<EncryptionHandler>,
    /// `pdf_oxide` copies an object at each use, which is quadratic when all pages share their resources.
    objects: RefCell<HashMap<ObjectRef, Rc<Object>>>,
    unpacked_bytes_left: Cell<u64>,
    /// Set where [`Self::pages`] had to piece the pages together, so that their number and order are in doubt.
    pub lost_its_page_tree: Cell<bool>,
}

/// A page's dictionary, with what it inherits.
#[derive(Clone)]
pub(super) struct PageObject {
    pub dictionary: Rc<Object>,
    pub resources: Rc<Object>,
    media_box: Option<Rect>,
    crop_box: Option<Rect>,
    /// Degrees by which a viewer turns the page clockwise.
    pub rotation: i16,
}

impl PageObject {
    /// The part that a viewer shows.
    pub fn bounds(&self) -> Option<Rect> {
        let cropped =
            self.media_box.zip(self.crop_box).map(|(media, crop)| media.intersection(crop));
        [cropped, self.media_box]
            .into_iter()
            .flatten()
            .find(|rect| rect.area() > 0.0)
            .map(|r| r.transformed(&FLIP))
    }
}

/// What a stream unpacks to.
#[derive(Default)]
pub(super) struct Unpacked {
    pub bytes: Vec<u8>,
    pub whole: bool,
}

impl File {
    /// Gives `None` where `pdf_oxide` can make nothing of the bytes.
    pub fn open(bytes: &[u8], options: &Options) -> Result<Option<Self>, Failure> {
        let Ok(document) = PdfDocument::from_bytes(bytes.to_vec()) else { return Ok(None) };
        let unpacked_bytes_left = Cell::new(options.limits.unpacked_mb.saturating_mul(1_000_000));
        let mut file = Self {
            document,
            cipher: None,
            objects: RefCell::default(),
            unpacked_bytes_left,
            lost_its_page_tree: Cell::new(false),
        };
        if file.document.is_encrypted() {
            file.cipher = Some(file.unlock(options.password.as_deref())?);
            file.objects.get_mut().clear();
        }
        Ok(Some(file))
    }

    fn unlock(&self, password: Option<&str>) -> Result<EncryptionHandler, Failure> {
        let trailer = self.document.trailer();
        let id = self
            .get(trailer, "ID")
            .as_array()
            .and_then(|ids| Some(ids.first()?.as_string()?.to_vec()));
        let settings = self.document.resolve_references(&self.get(trailer, "Encrypt"), 3);
        let Ok(mut cipher) =
            settings.and_then(|settings| EncryptionHandler::new(&settings, id.unwrap_or_default()))
        else {
            let message = "the PDF is locked by a certificate or a plug-in, or its lock is damaged; \
                           save a copy without protection and upload that";
            return Err(Failure::new(FailureCode::Unreadable, message));
        };
        for attempt in [Some(""), password].into_iter().flatten().map(str::as_bytes) {
            if cipher.authenticate(attempt).unwrap_or(false)
                && self.document.authenticate(attempt).unwrap_or(false)
            {
                return Ok(cipher);
            }
        }
        let message = match password {
            Some(_) => {
                "the password does not open this PDF; upload it again with the right `password`"
            }
            None => "the PDF is encrypted; upload it again with its `password`",
        };
        Err(Failure::new(FailureCode::NeedsPassword, message))
    }

    /// Follows a reference. A missing object is null.
    pub fn resolve(&self, object: &Object) -> Rc<Object> {
        let Some(id) = object.as_reference() else { return Rc::new(object.clone()) };
        let load = || Rc::new(self.document.load_object(id).unwrap_or(Object::Null));
        if let Some(known) = self.objects.borrow().get(&id) {
            return known.clone();
        }
        let loaded = load();
        // Streams are the bulk of a file, and are cheap to load again.
        if !matches!(*loaded, Object::Stream { .. }) {
            self.objects.borrow_mut().insert(id, loaded.clone());
        }
        loaded
    }

    pub fn get(&self, dictionary: &Object, key: &str) -> Rc<Object> {
        self.resolve(entry(dictionary, key).unwrap_or(&Object::Null))
    }

    pub fn text(&self, dictionary: &Object, key: &str) -> Option<String> {
        self.get(dictionary, key).as_string().map(decode_pdf_text_string)
    }

    pub fn numbers<const N: usize>(&self, dictionary: &Object, key: &str) -> Option<[f32; N]> {
        let array = self.get(dictionary, key);
        let numbers: Vec<f32> =
            array.as_array()?.iter().filter_map(|item| number(&self.resolve(item))).collect();
        numbers.try_into().ok()
    }

    pub fn rect(&self, dictionary: &Object, key: &str) -> Option<Rect> {
        self.numbers(dictionary, key).map(|[x0, y0, x1, y1]| Rect::between((x0, y0), (x1, y1)))
    }

    /// Decrypts and unpacks as much of a stream as can be had.
    pub fn unpack(&self, reference: &Object) -> Result<Unpacked, Failure> {
        let stream = self.resolve(reference);
        let Object::Stream { dict, data } = &*stream else { return Ok(Unpacked::default()) };
        // Its data is in another file, which is never opened.
        if dict.contains_key("F") {
            return Ok(Unpacked::default());
        }
        let data = match self.cipher.as_ref().zip(reference.as_reference()) {
            Some((cipher, id)) if !data.is_empty() => {
                match cipher.decrypt_stream(data, id.id, id.r#gen.into()) {
                    Ok(plain) => plain.into(),
                    Err(_) => return Ok(Unpacked::default()),
                }
            }
            _ => data.clone(),
        };
        let filter = self.get(&stream, "Filter");
        let only_filter =
            filter.as_array().filter(|all| all.len() == 1).map_or(&*filter, |all| &all[0]);
        let deflated =
            only_filter.as_name() == Some("FlateDecode") && !dict.contains_key("DecodeParms");
        let left = self.unpacked_bytes_left.get();

        // `pdf_oxide` recovers what it can of a broken stream without saying so, hence a strict attempt first.
        let mut bytes = Vec::new();
        let mut inflater =
            flate2::bufread::ZlibDecoder::new(&data[..]).take(left.saturating_add(1));
        let unpacked = if data.is_empty() || deflated && inflater.read_to_end(&mut bytes).is_ok() {
            Unpacked { bytes, whole: true }
        } else {
            let recovered =
                Object::Stream { dict: dict.clone(), data: data.clone() }.decode_stream_data();
            Unpacked { whole: recovered.is_ok() && !deflated, bytes: recovered.unwrap_or(bytes) }
        };
        let message = "the PDF's pages unpack to more than `limits.unpacked_mb`; split the file or raise the limit";
        let left = left.checked_sub(unpacked.bytes.len() as u64);
        self.unpacked_bytes_left
            .set(left.ok_or_else(|| Failure::new(FailureCode::TooLarge, message))?);
        Ok(unpacked)
    }

    /// The pages in order, stopping soon after `most`. A page that the file has lost keeps its place as `None`.
    pub fn pages(&self, most: usize) -> Vec<Option<PageObject>> {
        let null = Rc::new(Object::Null);
        let nothing = PageObject {
            dictionary: null.clone(),
            resources: null,
            media_box: None,
            crop_box: None,
            rotation: 0,
        };
        let catalog = self.document.catalog().unwrap_or(Object::Null);
        let mut pages = Vec::new();
        if let Some(root) = entry(&catalog, "Pages") {
            self.collect_pages(root, &nothing, 0, most, &mut HashSet::new(), &mut pages);
        }
        if pages.iter().all(Option::is_none) {
            self.lost_its_page_tree.set(true);
            let ids = self.document.all_object_ids().into_iter();
            let all = ids.map(|id| self.resolve(&Object::Reference(ObjectRef::new(id, 0))));
            let found = all.filter(|object| self.get(object, "Type").as_name() == Some("Page"));
            return found.take(most + 1).map(|page| Some(self.inherit(page, &nothing))).collect();
        }
        pages
    }

    fn collect_pages(
        &self,
        node: &Object,
        parent: &PageObject,
        depth: u32,
        most: usize,
        branches_seen: &mut HashSet<ObjectRef>,
        pages: &mut Vec<Option<PageObject>>,
    ) {
        let page = self.inherit(self.resolve(node), parent);
        // `pdf_oxide` builds a new tree over the orphans without saying so.
        if entry(&page.dictionary, "Parent")
            .is_some_and(|id| !id.is_null() && self.resolve(id).is_null())
        {
            self.lost_its_page_tree.set(true);
        }
        let kids = self.get(&page.dictionary, "Kids");
        let Some(kids) = kids.as_array() else {
            return pages.push(page.dictionary.as_dict().is_some().then(|| page.clone()));
        };
        if depth > 64 || node.as_reference().is_some_and(|id| !branches_seen.insert(id)) {
            return pages.push(None);
        }
        let start = pages.len();
        for kid in kids {
            if pages.len() <= most {
                self.collect_pages(kid, &page, depth + 1, most, branches_seen, pages);
            }
        }
        // A lost branch stood for several pages, and the count says how many.
        let count = number(&self.get(&page.dictionary, "Count"))
            .map_or(0, |count| (count as usize).min(most));
        if let Some(lost) = pages[start..].iter().position(Option::is_none) {
            let more = count.saturating_sub(pages.len() - start);
            pages.splice(start + lost..start + lost, std::iter::repeat_n(None, more));
        }
    }

    fn inherit(&self, dictionary: Rc<Object>, parent: &PageObject) -> PageObject {
        let resources = self.get(&dictionary, "Resources");
        PageObject {
            resources: if resources.is_null() { parent.resources.clone() } else { resources },
            media_box: self.rect(&dictionary, "MediaBox").or(parent.media_box),
            crop_box: self.rect(&dictionary, "CropBox").or(parent.crop_box),
            rotation: number(&self.get(&dictionary, "Rotate"))
                .map_or(parent.rotation, |r| r.rem_euclid(360.0) as i16),
            dictionary,
        }
    }
}

/// A dictionary's entry as it stands, which may be a reference.
pub(super) fn entry<'a>(dictionary: &'a Object, key: &str) -> Option<&'a Object> {
    dictionary.as_dict()?.get(key)
}

pub(super) fn number(object: &Object) -> Option<f32> {
    object.as_real().or(object.as_integer().map(|integer| integer as f64)).map(|real| real as f32)
}

/// Whether the file stops before its end mark. Such a file may have lost pages without a trace.
pub(super) fn is_cut_short(bytes: &[u8]) -> bool {
    let last = |mark: &[u8]| bytes.windows(mark.len()).rposition(|window| window == mark);
    last(b"startxref") <= last(b" obj")
}
