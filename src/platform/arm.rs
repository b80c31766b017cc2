//! Arm CPUs, which have a number where others have a model name.

/// By implementer and part number.
const CORES: [(u64, u64, &str); 11] = [
    (0x41, 0xd08, "Arm Cortex-A72"),
    (0x41, 0xd0b, "Arm Cortex-A76"),
    (0x41, 0xd0c, "Arm Neoverse N1"),
    (0x41, 0xd40, "Arm Neoverse V1"),
    (0x41, 0xd49, "Arm Neoverse N2"),
    (0x41, 0xd4f, "Arm Neoverse V2"),
    (0x41, 0xd84, "Arm Neoverse V3"),
    (0x43, 0x0af, "Marvell ThunderX2"),
    (0x46, 0x001, "Fujitsu A64FX"),
    (0x48, 0xd01, "HiSilicon Kunpeng 920"),
    (0xc0, 0xac3, "AmpereOne"),
];

/// The model in a main ID register such as `0x00000000413fd0c1`, without its revision.
pub fn cpu_name(register: &str) -> Option<String> {
    let register = u64::from_str_radix(register.trim().strip_prefix("0x")?, 16).ok()?;
    let (implementer, part) = (register >> 24 & 0xff, register >> 4 & 0xfff);
    let known = CORES
        .iter()
        .find(|core| (core.0, core.1) == (implementer, part));
    Some(known.map_or_else(
        || format!("Arm CPU {implementer:#04x}/{part:#05x}"),
        |core| core.2.to_owned(),
    ))
}

#[cfg(test)]
mod tests {
    use super::cpu_name;

    #[test]
    fn revisions_are_one_model_and_unknown_parts_stay_apart() {
        for register in ["0x00000000410fd0c0", "0x00000000413fd0c1"] {
            assert_eq!(cpu_name(register).unwrap(), "Arm Neoverse N1");
        }
        assert_eq!(
            cpu_name("0x00000000610f0220").unwrap(),
            "Arm CPU 0x61/0x022"
        );
        assert_eq!(cpu_name("GenuineIntel,6,85,4"), None);
    }
}
