//! Formats that are not read are named in the error.

use std::fs;
use std::io::Write;

use perf_advisor::read_report;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

#[test]
fn a_file_of_another_tool_is_named() {
    let mut cubex = tar::Builder::new(Vec::new());
    for name in ["0.data", "anchor.xml"] {
        let mut header = tar::Header::new_ustar();
        header.set_size(0);
        cubex.append_data(&mut header, name, &[][..]).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in [
        ("xz", &b"\xfd7zXZ\0\0\x04"[..]),
        ("zstd", b"\x28\xb5\x2f\xfd\x04\x58"),
        ("bzip2", b"BZh91AY&SY"),
        ("perf stat", b" Performance counter stats for './app':\n\n  66,939  page-faults  # 1190.6 /sec\n"),
        ("perf stat", b"22.55,msec,task-clock,22546305,100.00,0.980,CPUs utilized\n2,,cs,22546305,100.00,88.7,/sec\n"),
        ("perf stat", b"22.55;msec;task-clock;22546305;100.00;0.980;CPUs utilized\n"),
        ("perf stat", b"22.55,msec,task-clock:u,22546305,100.00,,\n"),
        ("perf annotate", b" Percent |\tSource code & Disassembly of app for cycles (394 samples)\n 1.52 :  702c0:  push %rbx\n"),
        ("perf annotate", b"Samples: 506  of event 'cycles', 4000 Hz, Event count (approx.): 1265, [percent: local period]\nPercent\n  1.52  push %rbx\n"),
        ("VTune", b"Function\tCPU Time\tCPU Time:Effective Time\tModule\tSource File\nsolve\t3.1\t3.1\tapp\ta.c\n"),
        ("VTune", b"Top Hotspots\nFunction  Module  CPU Time  % of CPU Time(%)\n--------  ------  --------  ---\nsolve  app  3.100s  80.0%\n"),
        ("VTune", b"Function,CPU Time,Module,Function (Full),Source File,Start Address\nsolve,3.1,app,solve,a.c,0x1100\n"),
        ("callgrind", b"# callgrind format\nversion: 1\nevents: Ir\nfn=(1) main\n16 20\n"),
        ("callgrind", b"Ir\n1,200 (100.0%)  PROGRAM TOTALS\n\n900 (75.00%)  a.c:solve [/bin/app]\n"),
        ("pprof", b"      flat  flat%   sum%        cum   cum%\n     1.20s 60.00% 60.00%      1.20s 60.00%  main.solve\n"),
        ("pprof", &gzip(b"\x0a\x04\x08\x01\x10\x02\x32\x03cpu\x32\x0bnanoseconds")),
        ("VTune", b"Function  Module  CPU Time  % of CPU Time(%)\nsolve  app  3.1s  80.0%\n"),
        ("VTune", b"solve    app    3.100s    80.0%\n"),
        ("callgrind", b"1,200,000 (40.00%)  a.c:solve [/bin/app]\n"),
        ("callgrind", b"  600,000  ???:solve\n"),
        ("pprof", b"     1.20s 60.00% 60.00%      1.20s 60.00%  main.solve\n"),
        ("pprof", b"Total: 30 samples\n    12  40.0%  40.0%     15  50.0% solve\n"),
        ("gprof's raw data", b"gmon\x01\0\0\0\0\0"),
        ("Score-P", b"flt type max_buf[B] visits time[s] time[%] time/visit[us] region\n ALL 1,200 50 3.10 100.0 62.0 ALL\n"),
        ("Score-P", &cubex.into_inner().unwrap()),
        ("mpiP", b"@ mpiP\n@ Command : ./app\n@--- MPI Time (seconds) ---\nTask AppTime MPITime MPI%\n0 10 2 20.00\n"),
        ("CrayPat", b"Table 1:  Profile by Function\n\n  Samp% |  Samp | Imb. |  Imb. | Group\n 100.0% | 310.0 |   -- |    -- | Total\n"),
    ] {
        let file = folder.path().join("report");
        fs::write(&file, content).unwrap();
        let error = read_report(&file).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("not read"), "{name}: {error}");
    }
}

#[test]
fn a_result_folder_of_another_tool_is_named() {
    for (name, file) in [
        ("VTune", "r000hs.vtune"),
        ("Score-P", "profile.cubex"),
        ("CrayPat", "index.ap2"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(file), "").unwrap();
        let error = read_report(folder.path()).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}

#[test]
fn a_recording_of_counts_is_named() {
    // The header of a pipe, and a record with one event that has no period.
    let words = [16, 64 | 80 << 48, 1 | 64 << 32, 1, 0, 0, 0, 0, 0, 0, 7_u64];
    let bytes = [b"PERFILE2".to_vec(), words.map(u64::to_le_bytes).concat()].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let error = read_report(file.path()).unwrap_err().to_string();
    assert!(error.contains("`perf stat record`"), "{error}");
}
