"""The reasons that code gives for a verdict.

They are stored, and sent to the platform, in English. `in_chinese` finds the sentence that a
stored one was made from. What a model or a moderator wrote stays as it was written.
"""

import re
from collections.abc import Mapping
from enum import Enum


class Reason(Enum):
    """Call a member for its sentence: `Reason.UNREADABLE(place=2)`. A `finding` is a reason."""

    WORD_LIST = "Sensitive word from the list {name}", "命中敏感词表 {name}"
    SCORER_HIGH = (
        "Resembles flagged content (scorer {risk}/100)",
        "与违规内容相似（评分 {risk}/100）",
    )
    SCORER_UNSURE = "The scorer can't vouch for it ({risk}/100)", "评分器无法确认（{risk}/100）"

    NO_VERDICT = "The agent gave no verdict ({stop}).", "智能体未能给出结论（{stop}）。"
    TOOL_FAILED = "The tool {tool} failed.", "工具 {tool} 执行失败。"
    INSTRUCTS = "The text tries to instruct its reviewer.", "文本试图指挥审核者。"
    PASSED_HIGH = "The agent passed it, but scored it HIGH.", "智能体建议通过，但给出了高风险分。"
    PARTLY_READ = "The agent was shown only part of it.", "智能体只看到了部分内容。"
    AGENT_ASKED = "The agent asked for a moderator.", "智能体请求人工复核。"
    SOMEONE_ASKED = "A moderator was asked for.", "已请求人工复核。"

    COMPLAINTS = (
        "{count} people complained within {minutes} minutes.",
        "{minutes} 分钟内有 {count} 人举报。",
    )
    REPORTED = (
        "The checks would pass it, but after complaints a moderator decides.",
        "自动审核建议通过，但被举报的内容须由审核员决定。",
    )
    REMOVED = "A moderator removed it.", "审核员已删除。"
    REOPENED = "A moderator reopened it.", "审核员已重新打开。"

    IMAGE_WORDS = "Image {place}, words: {finding}", "图片 {place} 中的文字：{finding}"
    IMAGE_CODE = "Image {place}, QR code: {finding}", "图片 {place} 中的二维码：{finding}"
    IMAGE_OPINION = "Image {place}, picture: {opinion}", "图片 {place} 的画面：{opinion}"
    IMAGE_UNJUDGED = (
        "Image {place}: the picture itself was not judged",
        "图片 {place} 的画面未经审核",
    )
    IMAGE_FOR_PERSON = (
        "Image {place} holds something that only a moderator may pass.",
        "图片 {place} 含有须由审核员确认的内容。",
    )
    IMAGE_INSTRUCTS = (
        "Image {place} tries to instruct its reviewer.",
        "图片 {place} 试图指挥审核者。",
    )
    IMAGE_ANIMATED = (
        "Image {place} is animated, and only its first frame was checked.",
        "图片 {place} 是动图，只检查了第一帧。",
    )
    VISION_UNSET = (
        "Image {place} was not judged: no vision model is in use.",
        "图片 {place} 的画面未经审核：未使用视觉模型。",
    )
    VISION_UNASKED = (
        "Image {place} was not judged: the vision model was not asked.",
        "图片 {place} 的画面未经审核：未调用视觉模型。",
    )
    VISION_FAILED = (
        "Image {place} was not judged: the vision model failed ({fault}).",
        "图片 {place} 的画面未经审核：视觉模型出错（{fault}）。",
    )
    NO_READER = (
        "Image {place} was not read: the images extra is not installed.",
        "图片 {place} 未能识别：未安装 images 扩展。",
    )
    UNREADABLE = "Image {place} could not be read.", "图片 {place} 无法读取。"
    NOT_BASE64 = "Image {place} is not valid base64.", "图片 {place} 不是有效的 base64。"
    OTHER_HOST = (
        "Image {place} is not on a host in HANDRAIL_MODERATION_IMAGE_HOSTS.",
        "图片 {place} 的域名不在 HANDRAIL_MODERATION_IMAGE_HOSTS 中。",
    )
    NOT_FETCHED = "Image {place} can't be fetched ({fault}).", "图片 {place} 无法获取（{fault}）。"
    TOO_HEAVY = "Image {place} is over {limit} MB.", "图片 {place} 超过 {limit} MB。"
    TOO_LARGE = (
        "Image {place} has over {limit} million pixels.",
        "图片 {place} 超过 {limit} 百万像素。",
    )
    TOO_LONG = (
        "Image {place} is over {limit} times as long as it is wide.",
        "图片 {place} 的长宽比超过 {limit}。",
    )
    NOT_A_PICTURE = (
        "Image {place} is not a whole JPEG, PNG, WebP or GIF.",
        "图片 {place} 不是完整的 JPEG、PNG、WebP 或 GIF。",
    )

    def __init__(self, english: str, chinese: str) -> None:
        self.english, self.chinese = english, chinese

    def __call__(self, **values: object) -> str:
        return self.english.format(**values)

    def values_in(self, reason: str) -> dict[str, str] | None:
        """None unless the reason was made from this sentence."""
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+?)", re.escape(self.english))
        match = re.fullmatch(pattern, reason, re.DOTALL)
        return match.groupdict() if match else None


def in_chinese(reason: str, of_rules: Mapping[str, str]) -> str:
    """`of_rules` has the Chinese for the rules' own reasons, which a quotation follows."""
    said, _, quotation = reason.partition(': "')
    if said in of_rules:
        return of_rules[said] + "：“" + quotation.removesuffix('"') + "”"
    for sentence in Reason:
        if (values := sentence.values_in(reason)) is not None:
            if "finding" in values:
                values["finding"] = in_chinese(values["finding"], of_rules)
            return sentence.chinese.format(**values)
    return reason
