//! Reads the numbers and strings of Office's binary formats. Whatever is out of bounds is `None`.

pub(super) fn slice(bytes: &[u8], at: usize, length: usize) -> Option<&[u8]> {
    bytes.get(at..)?.get(..length)
}

pub(super) fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
}

pub(super) fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

pub(super) fn size_at(bytes: &[u8], at: usize) -> Option<usize> {
    u32_at(bytes, at).map(|size| size as usize)
}

/// Takes from the front of `bytes` a record that starts with its length, in units of `unit` bytes.
pub(super) fn take_counted<'a>(bytes: &mut &'a [u8], unit: usize) -> Option<&'a [u8]> {
    let length = usize::from(u16_at(bytes.split_off(..2)?, 0)?);
    bytes.split_off(..length * unit)
}

pub(super) fn take_string(bytes: &mut &[u8]) -> Option<String> {
    take_counted(bytes, 2).map(utf16)
}

pub(super) fn utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into_owned()
}
