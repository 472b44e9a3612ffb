//! The words by which a plain question asks something of a table, in English and Chinese.

use lorebase_document::patterns;

use super::Comparison;

patterns! {
    pub COUNT = r"\b(?:how many|(?:total )?number of|count)\b|(?:多少|几)[种个款条行人名位家项笔类辆台张份间所座门支本]|[个条行人]数";
    /// It asks for a total only of a quantity.
    pub HOW_MUCH = r"\bhow much\b|多少";
    pub SUM = r"\b(?:total|sum|altogether|in all|combined|add up)\b|总[共计和]?|合计|一共|共有?|加起来|加在一起|之和";
    pub AVERAGE = r"\b(?:average|mean)\b|平均|均值";
    pub HIGHEST = r"\b(?:most|highest|largest|biggest|greatest|longest|heaviest|priciest|maximum)\b|最[高大多长贵重]";
    pub LOWEST = r"\b(?:least|lowest|smallest|fewest|shortest|lightest|cheapest|minimum)\b|最(?:[低小少短轻]|便宜)";
    pub LIST = r"\b(?:list|show|all|every)\b|列出|列举|列一下|哪些|所有|全部";
    pub WHICH = r"\b(?:which|what|who)\b|哪一?[个款种位家辆台张份间所座条项笔]|谁";
    pub EACH = r"\b(?:by|per|each)\b|各个?|每个?|按|分别";
    /// `price list` names the table, not its column.
    pub TABLE_NAME = r"\b\w+ (?:list|sheet|table)\b|\b(?:spreadsheet|sheet|table)\b|\p{Han}{2}(?:表格?|清单)[里中]|价[格目]表|表格";
    /// Conditions that a plan cannot express.
    pub NEGATION = r"\b(?:not|no|non|except|excluding|without|other than|or|between)\b|n't|[不没非未或]|除了|以外|之间";
    pub MONEY = r"[$€£¥元块]|\b(?:cny|rmb|usd|eur|gbp|yuan|dollars?|euros?|pounds)\b";
    pub COMPARISON = r"(?x)
        (?: (?<before> no\smore\sthan | no\sless\sthan | at\sleast | at\smost | (?:more|greater|higher|larger|longer|less|fewer|lower|smaller|cheaper)\sthan
            | \b(?:over|above|exceeds?|exceeding|under|below) | [<>]=? | 不?(?:超过|高于|大于|多于|低于|小于|少于) | 至少 | 至多 | 不足 | 不到 ) \s* )?
        (?: (?:[$€£¥]|cny|rmb|usd|eur|gbp) \s* )?
        (?<number> [0-9][0-9,]*(?:\.[0-9]+)? [万亿%]? )
        (?: \s* (?:个月|[元块件个台套人天年岁]|(?:yuan|dollars|euros|units|pieces|months|days|years)\b) )?
        (?: \s* (?<after> or\smore | or\sless | or\sfewer | 及?以[上下] | 以内 ) )?";
}

/// Words that a question and a column may use for one thing. The first two groups are those of [`PRICE`] and [`QUANTITY`].
pub const SYNONYMS: &[&[&str]] = &[
    &[
        "price",
        "cost",
        "expensive",
        "cheap",
        "cheaper",
        "cheapest",
        "priciest",
        "单价",
        "价格",
        "售价",
        "价钱",
        "便宜",
        "贵",
    ],
    &["stock", "inventory", "quantity", "qty", "库存", "存货", "数量"],
    &["amount", "金额"],
    &["salary", "pay", "paid", "earn", "工资", "薪资", "月薪"],
    &["revenue", "sales", "销售额", "收入"],
    &["warranty", "质保", "保修"],
    &["weight", "weigh", "heaviest", "lightest", "重量"],
    &["category", "type", "类别", "分类", "类型"],
    &["department", "部门"],
    &["region", "地区", "区域"],
];
pub const PRICE: usize = 0;
pub const QUANTITY: usize = 1;

/// What a table's rows may be called, if its name or a column has a word of the same group.
pub const ROW_NAMES: &[&[&str]] = &[
    &["product", "model", "sku", "goods", "产品", "商品", "型号", "品名", "货品"],
    &["employee", "staff", "people", "person", "name", "员工", "人员", "姓名", "同事"],
];

/// They say nothing of which rows are meant.
pub const IDLE_WORDS: &[&str] = &[
    "we",
    "our",
    "you",
    "your",
    "us",
    "me",
    "my",
    "i",
    "there",
    "sell",
    "offer",
    "carry",
    "got",
    "give",
    "tell",
    "please",
    "currently",
    "now",
    "left",
    "item",
    "row",
    "entry",
    "record",
    "unit",
    "one",
    "ones",
    "kind",
    "different",
    "than",
    "work",
    "whose",
    "across",
    "listed",
    "我们",
    "公司",
    "目前",
    "现在",
    "一下",
    "帮",
    "请",
    "请问",
    "给",
    "是",
    "有",
    "都",
    "还",
    "还有",
    "剩",
    "在",
    "为",
    "卖",
    "记录",
    "条目",
    "项",
    "行",
    "种",
    "款",
    "个",
    "件",
    "里",
    "中",
    "里面",
    "什么",
];

pub fn comparison(words: &str) -> Comparison {
    let has = |parts: &[&str]| parts.iter().any(|part| words.contains(part));
    let is_negated = words.starts_with("no ") || words.starts_with('不') && !has(&["不足", "不到"]);
    let is_below = has(&[
        "less", "fewer", "lower", "smaller", "cheaper", "under", "below", "most", "<", "低", "小",
        "少于", "至多", "不足", "不到", "以下", "以内",
    ]);
    let is_inclusive =
        is_negated || words.starts_with("or ") || has(&["at least", "at most", "=", "至", "以"]);
    match (is_below != is_negated, is_inclusive) {
        (true, true) => Comparison::Lte,
        (true, false) => Comparison::Lt,
        (false, true) => Comparison::Gte,
        (false, false) => Comparison::Gt,
    }
}
