"""What the words in a label mean. The layouts and the rules have no other list of words."""

import re
from enum import IntFlag, auto
from functools import lru_cache

from agmo_bench.model import Direction
from agmo_bench.units import is_known, words_of


class Role(IntFlag):
    """What a word says about the figure that it labels. A word may have several roles."""

    CENTRE = auto()  # a typical value: mean, median
    EXTREME = auto()
    PERCENTILE = auto()
    SPREAD = auto()
    LOOSE_SPREAD = auto()  # a spread, or else the name of a benchmark: range
    TIME = auto()
    RATE = auto()
    MEMORY = auto()
    FAULT = auto()
    QUALITY = auto()  # any other thing that is measured
    VAGUE = auto()  # gives a direction only where no other word does: score
    SUCCESS = auto()  # a share of these is a result, but a count of them is only work done
    SHARE = auto()
    COMPARISON = auto()
    RELATIVE = auto()
    LIMIT = auto()  # a setting, where it ends a label
    TARGET = auto()  # a setting, where it starts a label
    PLAN = auto()  # in a sentence, what is yet to happen
    RUN_LENGTH = auto()  # before a round number of seconds, how long a test was told to run
    WARM_UP = auto()
    WITHOUT = auto()  # excludes what follows: after warm-up
    HISTOGRAM = auto()
    INPUT = auto()  # a size that describes the work
    MOVED = auto()  # a size that says how much work was done
    PRODUCT = auto()  # a size that is a result
    USED = auto()  # the part of the machine's memory that the program took
    MACHINE = auto()
    DRIFTS = auto()  # a fact about the machine that is never the same twice
    SETUP = auto()  # heads a list of settings
    PARAMETER = auto()  # beside a measurement, it names the case
    OPTION = auto()  # a setting that names no case
    ITERATIONS = auto()
    COUNT = auto()
    RUN_COUNT = auto()  # how often a harness ran something, which depends on its speed
    ID = auto()
    MOMENT = auto()  # a date or a time of day
    SAMPLE = auto()  # numbers a repeat
    PROGRESS = auto()  # numbers a step towards the end
    CASE = auto()  # a key whose text names the case
    REMARK = auto()  # a key whose text changes from run to run
    DESCRIPTION = auto()  # a remark, unless it is a table's first column
    VALUE = auto()  # a title over the values of whatever the rows name
    METRIC = auto()  # a title over the names of figures
    UNIT = auto()
    RANK = auto()
    GENERIC = auto()  # any heading might have it
    ANNOUNCES = auto()  # says that a benchmark is starting
    REPORTS = auto()  # reports what has happened: took, finished
    FILLER = auto()
    CLAUSE_START = auto()  # opens a clause, and is not part of its label
    SUFFIX = auto()  # after a value, it says which figure that is

    STATISTIC = CENTRE | EXTREME | PERCENTILE | SPREAD
    MEASURE = TIME | RATE | MEMORY | FAULT | QUALITY | VAGUE
    FIGURE = MEASURE | STATISTIC | SHARE  # names the quantity, and not the thing that has it


# A role, the direction that its words imply, and the words.
_TABLE: tuple[tuple[Role, Direction, str], ...] = (
    (Role.CENTRE, "unknown", "mean avg average median med typical geomean gmean mittel mittlere "
        "mittelwert durchschnitt moyen moyenne promedio среднее"),
    (Role.EXTREME, "unknown", "min max minimum maximum fastest slowest best worst lowest highest "
        "longest shortest p0 p100 sum"),
    (Role.SPREAD, "unknown", "stddev stdev stdv std sd deviation iqr mdev stderr rme moe rsd "
        "sigma σ ± outliers skewness kurtosis ci95 pvalue standardabweichung abweichung écart "
        "desviación"),
    (Role.LOOSE_SPREAD, "unknown", "variance std dev dv var cv ci mad range margin spread sem se "
        "q1 q3 confidence lower upper low high lo hi bound skew"),
    (Role.TIME, "lower", "time latency latencies lat duration elapsed took runtime walltime wall "
        "real delay lag ttft tpot itl ttfb rtt tottime cumtime cputime realtime overhead timing "
        "timings pause jitter startup response laufzeit latenz dauer zeit время"),
    (Role.RATE, "higher", "throughput bandwidth speed bw thrpt tput goodput bitrate durchsatz"),
    (Role.MEMORY, "lower", "memory mem memsize rss maxrss heap allocated alloc retained footprint "
        "vram resident leak leaked peakmem speicher память usage"),
    (Role.MEMORY, "unknown", "peak used"),
    (Role.USED, "unknown", "peak used usage allocated rss"),
    (Role.PRODUCT, "unknown", "output compressed compr bundle binary gzip"),
    (Role.DRIFTS, "unknown", "free available load uptime remaining left eta previous prev"),
    (Role.WITHOUT, "unknown", "after excluding without no"),
    (Role.HISTOGRAM, "unknown", "histogram buckets"),
    (Role.FAULT, "lower", "errors err errs error failures failure fails failed fail misses miss "
        "drops dropped lost faults timeouts retries retransmits retransmissions retr collisions "
        "conflicts evictions rejected crashes violations warnings stalls deadlocks aborts aborted "
        "mispredicts mispredictions non2xx fehler allocs allocations"),
    (Role.QUALITY, "lower", "loss perplexity ppl mse rmse mae mape smape rmsle wer cer mer wil "
        "ter eer fid nll logloss regret cost price usd mallocs clocks cycles kcycles mcycles cpb "
        "instructions instrs insns syscalls switches comparisons swaps accesses refs gc "
        "collections energy joules power watts gas fpr fnr residual distortion bugs "
        "vulnerabilities flaky hallucination hallucinations lcp fcp cls tbt tti inp complexity "
        "duplication"),
    (Role.QUALITY, "higher", "accuracy acc precision recall f1 f2 auc auroc auprc roc bleu rouge "
        "rouge1 rouge2 meteor chrf ndcg mrr iou miou dice psnr ssim snr vmaf r2 reward coverage "
        "cover speedup efficiency availability mcc kappa em specificity sensitivity elo fitness "
        "faithfulness relevancy relevance ap top1 top5 ipc mfu mflops gflops tflops dhrystones "
        "dmips"),
    (Role.VAGUE, "lower", "size bytes bits user usr sys"),
    (Role.VAGUE, "higher", "score rating points pts mark marks quality"),
    (Role.SUCCESS, "unknown", "success successful succeeded pass passed passing hit hits win wins "
        "correct solved match ok saved savings stmts statements branch branches funcs functions "
        "lines"),
    (Role.SHARE, "unknown", "rate ratio pct percent percentage % fraction share exact"),
    (Role.COMPARISON, "unknown", "change delta diff difference relative rel vs faster slower "
        "improvement than"),
    (Role.RELATIVE, "unknown", "ratio speedup scaled factor slowdown normalized baseline x"),
    (Role.LIMIT, "unknown", "timeout deadline limit interval budget threshold ttl eta resolution "
        "granularity period target slo sla tolerance remaining left cooldown ramp rampup backoff "
        "window quota cap frequency freq clock keepalive goal previous expected retention unit "
        "multiplier"),
    (Role.TARGET, "unknown", "target expected est configured requested allowed planned remaining "
        "previous prev ramp think simulated injected offered timer"),
    (Role.PLAN, "unknown", "retry retrying will starting waiting wait sleeping sleep expires next "
        "every ramping within until timed running collecting stopping for to by over last"),
    (Role.RUN_LENGTH, "unknown", "duration run running benchmarking"),
    (Role.WARM_UP, "unknown", "warmup warmups warming discarded"),
    (Role.INPUT, "unknown", "payload block blocks bs page buffer buf chunk input message msg "
        "dataset data array record value key batch packet capacity length cache document request "
        "body corpus sample element stack params parameters source window original raw "
        "uncompressed workload volume"),
    (Role.MOVED, "unknown", "transferred transfer read written wrote received sent processed "
        "copied downloaded uploaded rx tx"),
    (Role.MACHINE, "unknown", "available free installed physical system ram swap disk disks l1 l2 "
        "l3 l1d l1i bus cpu gpu os jvm host platform machine hardware device processor python "
        "java node go cuda kernel compiler bogomips"),
    (Role.SETUP, "unknown", "config configuration settings options opts args arguments params "
        "parameters meta metadata env environment machine machineinfo systeminfo hardware "
        "platform specifications specs context git versions thresholds budgets limits command "
        "hyperparameters hparams labels tags"),
    (Role.PARAMETER, "unknown", "size sizes threads thread nthreads workers worker procs "
        "processes processors gomaxprocs nproc cores cpus gpus clients connections conns "
        "concurrency users vus jobs batch batchsize bs block blocksize payload chunk depth qd "
        "iodepth length len width height dim dims dimension dimensions level k m scale "
        "parallelism shards partitions replicas ctx layers degree param parameter arg radius "
        "fanout capacity ef nprobe topk beams goroutines producers consumers"),
    (Role.OPTION, "unknown", "lr learning momentum dropout decay temperature alpha beta gamma eps "
        "epsilon factor mode type priority offset setting option flag shot fewshot verbose debug "
        "weight"),
    (Role.ITERATIONS, "unknown", "iterations iteration iters iter runs run rounds round loops "
        "loop reps repeats repetitions samples sample trials trial revs cnt count counts calls "
        "ncalls passes attempts evals evaluations epochs epoch steps step support its executions "
        "resamples folds times durchläufe 실행"),
    (Role.COUNT, "unknown", "n num number no nr total requests request reqs queries rows records "
        "items elements entries keys values messages msgs events files lines words tokens chars "
        "characters documents docs images frames packets operations ops transactions txns tasks "
        "tests cases objects edges nodes vertices vectors pages batches chunks blocks columns "
        "cols tables modules packages examples prompts orders customers accounts sessions "
        "responses reads writes inserts updates deletes lookups matches matched found processed "
        "completed complete done sent received loaded generated inserted written read parsed "
        "scanned skipped started finished active pending passed successful succeeded success ok "
        "hits subjects assertions checks features classes params parameters points particles "
        "primes numbers urls ticks correct utterances utts renders listeners anzahl nombre "
        "progress"),
    (Role.RUN_COUNT, "unknown", "ops operations iterations iters runs loops requests"),
    (Role.ID, "unknown", "seed random port pid tid uid gid id version ver build revision rev "
        "commit code status exit rc checksum crc hash digest sum result answer output index idx "
        "rank line year month day localhost model family stepping schema format estimate pi p"),
    (Role.MOMENT, "unknown", "created date epoch at since timestamp ts start started end finished "
        "current local"),
    (Role.SAMPLE, "unknown", "run iteration iter trial round rep repeat repetition sample pass "
        "attempt fold i seq icmpseq sequence request packet frame 실행 반복"),
    (Role.PROGRESS, "unknown", "epoch step globalstep tick 에폭 에포크"),
    (Role.CASE, "unknown", "name benchmark bench benchmarkname test testname case testcase "
        "scenario op operation endpoint route method algo algorithm impl implementation variant "
        "workload task stage phase query function func fn kernel label title suite codec engine "
        "backend library lib framework command 이름 테스트 시나리오"),
    (Role.REMARK, "unknown", "ts t time timestamp date datetime level lvl severity logger caller "
        "host hostname pid tid id uuid traceid spanid requestid reqid runid status result ok "
        "commit sha rev branch error err note notes comment description range checksum hash "
        "digest started finished startedat finishedat verdict winner best fastest slowest bar "
        "graph chart pass check extra 상태 비고"),
    (Role.DESCRIPTION, "unknown", "description comment note notes check host hostname"),
    (Role.VALUE, "unknown", "value values result results measured measurement current 값 결과 "
        "측정값"),
    (Role.METRIC, "unknown", "metric metrics stat stats statistic statistics measure 지표 항목"),
    (Role.UNIT, "unknown", "unit units timeunit 단위"),
    (Role.RANK, "unknown", "index idx no nr rank id place pos 순위 번호"),
    (Role.GENERIC, "unknown", "benchmark benchmarks bench benchmarking result results summary "
        "report statistics stats final performance perf metrics metric details distribution "
        "percentiles measurements measurement timings timing output main root info log complete "
        "completed done finished data 결과 요약 벤치마크 측정 성능 ergebnis ergebnisse"),
    (Role.ANNOUNCES, "unknown", "running benchmarking testing measuring evaluating starting"),
    (Role.REPORTS, "unknown", "took takes taking spent lasted needed done finished complete "
        "completed ran executed reached achieved averaged"),
    (Role.CLAUSE_START, "unknown", "the it and with at using"),
    (Role.SUFFIX, "unknown", "min max total user sys"),
    (Role.FILLER, "unknown", "overall over in after of is was were at about around approximately "
        "roughly with the it and on each using"),
)  # fmt: skip

_ROLES_BY_WORD: dict[str, int] = {}  # plain integers, which are much faster to test than flags
DIRECTIONS: dict[str, Direction] = {}
for _role, _direction, _words in _TABLE:
    for _word in _words.split():
        _ROLES_BY_WORD[_word] = _ROLES_BY_WORD.get(_word, 0) | int(_role)
        if _direction != "unknown":
            DIRECTIONS[_word] = _direction

_MACHINE_PARTS = ("system", "machine", "platform", "hardware", "host", "cpu", "device")
_UNITS_OF_WORK = (
    "transaction", "request", "op", "key", "msg", "message", "event", "frame", "row", "hash",
)  # fmt: skip
# Two words that mean something else together, and the table's word for that.
_PHRASES = {
    "std dev": "stddev", "std dv": "stddev", "s d": "stddev",
    "std err": "stderr", "std error": "stderr", "standard error": "stderr",
    "p value": "pvalue", "warm up": "warmup", "speed up": "speedup", "wall clock": "walltime",
    "top 1": "top1", "top 5": "top5", "draw calls": "cost",
    "sample rate": "frequency", "sampling rate": "frequency", "refresh rate": "frequency",
    "compression ratio": "efficiency", "compression factor": "efficiency",
    "false positive": "errors", "false positives": "errors",
    "false negative": "errors", "false negatives": "errors",
    "timeout rate": "errors", "drop rate": "errors", "retry rate": "errors",
    **{f"{part} info": "systeminfo" for part in _MACHINE_PARTS},
    **{f"{part} information": "systeminfo" for part in _MACHINE_PARTS},
    **{f"{work} rate": "throughput" for work in _UNITS_OF_WORK},
}  # fmt: skip
_TRANSLATIONS = {
    "초당": "throughput", "처리량": "throughput", "처리율": "throughput", "대역폭": "bandwidth",
    "속도": "speed", "지연": "latency", "레이턴시": "latency", "소요": "time", "경과": "time",
    "시간": "time", "메모리": "memory", "할당": "allocs", "오류": "errors", "에러": "errors",
    "실패": "failures", "오차": "error", "손실": "loss", "비용": "cost", "정확도": "accuracy",
    "정밀도": "precision", "재현율": "recall", "커버리지": "coverage", "성공": "success",
    "적중": "hit", "통과": "pass", "율": "rate", "률": "rate", "점수": "score", "크기": "size",
    "용량": "size", "사용량": "usage", "평균": "mean", "중앙값": "median", "중간값": "median",
    "최소": "min", "최대": "max", "최솟값": "min", "최댓값": "max", "표준편차": "stddev",
    "편차": "stddev", "분산": "var", "임계": "threshold", "메시지": "message", "차원": "dim",
    "시": "date", "타임아웃": "timeout", "제한시간": "timeout", "제한": "limit", "한도": "limit",
    "간격": "interval", "목표": "target", "예상": "expected", "워밍업": "warmup", "웜업": "warmup",
    "예열": "warmup", "반복": "iterations", "횟수": "count", "건수": "count", "개수": "count",
    "스레드": "threads", "쓰레드": "threads", "워커": "workers", "동시": "concurrency",
    "배치": "batch", "시드": "seed", "포트": "port", "버전": "version", "일시": "date",
    "날짜": "date", "시각": "date", "요청": "requests", "입력": "input", "데이터": "data",
    "설정": "config", "환경": "environment", "샘플": "samples", "耗时": "time", "时间": "time",
    "時間": "time", "延迟": "latency", "吞吐": "throughput", "内存": "memory", "准确率": "accuracy",
    "错误": "errors", "失败": "failures", "损失": "loss", "平均": "mean", "最小": "min",
    "最大": "max", "标准差": "stddev", "標準偏差": "stddev", "次数": "count", "回数": "count",
    "线程": "threads", "并发": "concurrency", "건": "count", "회": "count", "개": "count",
    "명": "count", "수": "count",
}  # fmt: skip
# Korean and Chinese words are sought inside longer ones, since no spaces set them off.
_WORD_PARTS = [word for word in _TRANSLATIONS if len(word) > 1 or word in "율률"]
_WORD_PART = "|".join(sorted(_WORD_PARTS, key=len, reverse=True))
_ACRONYM = re.compile(r"mAP|nDCG|m?IoU|chrF|BogoMIPS")  # these are not camel case
_PERCENTILE = re.compile(
    r"(?<![a-z\d])(?:p|tp|perc|percentile|pctl)[ _(]?(\d{1,4}(?:[._]\d+)?)(?!\d|[a-z]{3})"  # p99
    r"|(?<![\d.+-])(\d{1,3}(?:\.\d+)?(?=th(?![a-z])| ?(?:th\b|%ile|분위))|1(?=st$)"  # 99th
    r"|(?:[19]?[05]|1|2\.5|97\.5|[27]5|[5-8]0|66|98|99(?:\.9+)?|100)(?=(?:\.0+)? ?%))"  # 99%
)
_PART_OF_A_PERCENTILE = r"t?p?[\d.]*(?:th)?|st|%|ile|percentile\d*|perc|pctl"

# The cached functions below are called many times for every figure, with few different labels.


@lru_cache(maxsize=16384)
def terms(label: str) -> tuple[str, ...]:
    """Return a label's words as the table has them.

    They are in English, and a phrase or a percentile is one word.
    """
    text = label.replace("²", "2").replace("^2", "2").replace("제한 시간", "제한시간")
    words: list[str] = []
    for word in words_of(_ACRONYM.sub(_acronym_as_a_word, text)):
        phrase = _PHRASES.get(f"{words[-1]} {word}") if words else None
        if phrase:
            words[-1] = phrase
        else:
            words += _translated(word)

    rank = percentile(label)
    if rank is not None:
        words = [word for word in words if not re.fullmatch(_PART_OF_A_PERCENTILE, word)]
        words.append(f"p{rank:g}")
    return tuple(words)


def _acronym_as_a_word(acronym: re.Match[str]) -> str:
    return "ap " if acronym[0] == "mAP" else acronym[0].lower()  # `map` means something else


def _translated(word: str) -> list[str]:
    """Return the English for a word or for its known parts, or else the word itself."""
    if word.isascii() or word in _TRANSLATIONS:
        return [_TRANSLATIONS.get(word, word)]
    return [_TRANSLATIONS[part] for part in re.findall(_WORD_PART, word)] or [word]


@lru_cache(maxsize=16384)
def percentile(label: str) -> float | None:
    """Return the percentile that a label names, such as 99.9 for `p999`, or None."""
    spaced = re.sub(r"(?<=[a-z])(?=P\d)", " ", label)  # `latencyP99`
    match = _PERCENTILE.search(spaced.lower())
    if not match:
        return None
    digits = (match[1] or match[2]).replace("_", ".")
    if digits.startswith("99") and digits.isdigit():
        digits = f"99.{digits[2:]}0"
    rank = float(digits)
    return rank if rank <= 100 else None


@lru_cache(maxsize=16384)
def _roles_of(word: str) -> int:
    if word in _ROLES_BY_WORD:
        return _ROLES_BY_WORD[word]
    return int(Role.PERCENTILE) if re.fullmatch(r"p[\d.]+", word) else 0


def term_has_role(word: str, role: Role) -> bool:
    """Whether one of the `terms` of a label has this role, or any of these roles."""
    return bool(_roles_of(word) & int(role))


@lru_cache(maxsize=16384)
def is_unit_word(word: str) -> bool:
    """Whether a word in a label is a unit or part of one, as each of `ns per op` is."""
    if word in ("per", "/", "op", "in"):
        return True
    return is_known(word) and word not in ("min", "h", "b", "day")


@lru_cache(maxsize=16384)
def terms_without_unit(label: str) -> tuple[str, ...]:
    """Return the terms of a label, without its unit."""
    return tuple(word for word in terms(label) if not is_unit_word(word))


@lru_cache(maxsize=65536)
def has_role(label: str, role: Role) -> bool:
    """Whether any of a label's terms has the role."""
    return any(term_has_role(word, role) for word in terms(label))


@lru_cache(maxsize=65536)
def has_only_role(label: str, role: Role) -> bool:
    """Whether a label has terms besides its unit, and all of them have the role."""
    words = terms_without_unit(label)
    return bool(words) and all(term_has_role(word, role) for word in words)


def has_whole_word(text: str, role: Role) -> bool:
    """Whether a word with the role stands by itself, and not in a name such as `FasterOS`."""
    return any(is_key(word, role) for word in re.split(r"[\s_]", text))


def starts_with(label: str, role: Role) -> bool:
    """Whether a label's first term, apart from its unit, has the role."""
    words = terms_without_unit(label)
    return bool(words) and term_has_role(words[0], role)


def ends_in(label: str, role: Role) -> bool:
    """Whether a label's last term, apart from its unit, has the role."""
    words = terms_without_unit(label)
    return bool(words) and term_has_role(words[-1], role)


@lru_cache(maxsize=65536)
def is_key(key: str, role: Role) -> bool:
    """Whether a whole key is one word with the role, however written: `test_name`, `Test Name`."""
    return term_has_role(re.sub(r"[\W_]", "", key.lower()), role)
