id: random-numbers
title: Much of the time goes to making random numbers
limit: random numbers
thresholds: { min_share: 25, removable: 0.5 }
let:
  generators: family('cpp-random')
  making_share: if(own, share_inlined('^(random\.(h|tcc)|uniform_int_dist\.h)$'), share)
  # A constructor that is inlined shows only as an engine among a function's own variables.
  seeds: >-
    (rows where name matches 'seed|random_device').count > 0
    or ((main_callers + (rows where own)) where name != 'main' and function_source matches '(?m)^\s+(std::)?(mt19937\w*|\w+_engine|ranlux\w+) \w+ *[({;]').count > 0
select: generators
also: hot_code where language == 'cpp' and making_share >= 1
cost: sum(rows, making_share)
when: cost >= min_share
gain: cost * removable
locate:
  - main_callers + (rows where own)
  - { at: hot_code, lines: &calls '_distribution|mt19937|random_engine|random_device', candidate: true }
  - { at: sampled_code, lines: *calls, candidate: true }
  - { at: hot_code, candidate: true }
seen: '{{ cost | percent }} of the time goes to the engines and distributions of `<random>`, in {{ rows }}.'
why: >-
  Seeding a Mersenne Twister fills 624 words, which costs as much as hundreds of numbers. A 32-bit engine is called twice for
  each `double`, and `ranlux` discards most of what it makes.
advice:
  - except: not seeds
    text: Construct and seed the engine once for each thread, and pass it by reference. Use `std::random_device` only for that seed.
    changes_results: the random numbers differ
  - text: Use a 64-bit engine for each thread, and make a uniform `double` from its bits. A small one, such as SplitMix64, xoshiro256++ or PCG, is faster still.
    changes_results: the random numbers differ
    example:
      cpp:
        before: double x = std::uniform_real_distribution<double>(0, 1)(engine);
        after: double x = (engine() >> 11) * 0x1p-53;   // std::mt19937_64 engine
unless: It only fills the input of a benchmark, or the results must match those of this very generator.
verify: Profile again; the share of `<random>` should have halved, and the averages should agree within their statistical error.
tests:
  - fires: the engine and its conversion to double
    rows:
      - { name: 'std::mersenne_twister_engine<unsigned long, 32ul>::_M_gen_rand()', share: 14, stack: ['walk at walk.cpp:9'] }
      - { name: 'std::generate_canonical<double, 53ul, std::mt19937>(std::mt19937&)', share: 12, stack: ['walk at walk.cpp:9'] }
    at: walk.cpp:9
    gain: 13
  - silent: a little less
    rows: [{ name: 'std::mersenne_twister_engine<unsigned long, 32ul>::_M_gen_rand()', share: 24 }]
  - silent: the project's own generator
    rows: [{ name: 'random_engine::next()', share: 60 }]
  - fires: an engine for each call
    rows: &twister [{ name: 'std::mersenne_twister_engine<unsigned long, 32ul>::_M_gen_rand()', share: 40, stack: ['draw at a.cpp:3'] }]
    sources: { a.cpp: "double draw(int seed) {\n  std::mt19937 engine(seed);\n  return engine();\n}\n" }
    says: seed the engine once
  - fires: an engine that is kept
    rows: *twister
    sources: { a.cpp: "double draw(\n  std::mt19937 &engine) {\n  return engine();\n}\n" }
    never_says: seed the engine once
