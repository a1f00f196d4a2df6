# Made-up sentences from which the demo's notes are put together. They are model-written and model-labelled.
# [Brackets] mark a span. {Braces} take one of the choices of that name.

choices:
  relative: [daughter, son, sister, brother, niece, nephew, cousin, aunt]
  helper: [daughter, son, sister, neighbor, partner, brother, roommate, niece]
  since: [since the move, since the divorce, since retiring, since the funeral, over the winter, for several months, since leaving work]
  often: [every week, most days, twice a month, on weekends, a few times a week]
  says: [reports, states, says, mentions, tells me]
  drug: [sertraline 100 mg daily, escitalopram 10 mg daily, bupropion XL 300 mg, mirtazapine 15 mg qhs, venlafaxine XR 150 mg, lithium 600 mg qhs, fluoxetine 40 mg daily]
  problem: [major depressive disorder, generalized anxiety disorder, bipolar II disorder, PTSD, panic disorder, persistent depressive disorder, adjustment disorder]
  mood: [okay, tired, a bit better, flat, up and down, anxious, not great]
  affect: [constricted, full, congruent, tearful at times, blunted]
  weeks: ["2", "3", "4", "6", "8"]
  hours: ["4", "5", "6", "7"]
  score: ["6", "9", "11", "13", "14", "17", "19", "21"]

labels:
  Loneliness:
    - "{He} {says} that {he} has [felt lonely] {since}."
    - "Describes deep [loneliness], worst in the evenings."
    - "\"I [feel so alone], even in a full room.\""
    - "Endorses [feeling lonely] {since}."
    - "{He} [longs for company] and leaves the radio on for the voices."
    - "Main stressor is [loneliness] {since}."
    - "Pt is [lonely] and tearful when talking about the holidays."
  No social network:
    - "{He} [has no friends] in the area."
    - "Has [lost touch with everyone] from {his} old job."
    - "{He} is [estranged from {his} family] and [rarely sees anyone]."
    - "Can go a week [without speaking to another person]."
    - "[No close friends] {since}."
    - "[No contact with family] for about {weeks} years."
  No emotional support:
    - "{He} {says} there is [no one to talk to] about any of this."
    - "Feels that [nobody understands] what {he} is going through."
    - "{He} has [no one to confide in] {since}."
    - "{His} {relative} [dismisses {his} feelings] whenever {he} tries to open up."
    - "\"I have [nobody to lean on].\""
  No instrumental support:
    - "Missed two visits because {he} has [no one to drive {him}]."
    - "There is [no help at home] with meals or laundry."
    - "{He} has [no one to help] with shopping {since}."
    - "Surgery was put off, as [nobody can stay with {him}] afterwards."
    - "[No one to watch the children] during appointments."
  General isolation:
    - "{He} has become [socially isolated] {since}."
    - "Risk factors include [social isolation] and chronic pain."
    - "[Limited social support] remains a concern."
    - "Increasingly [withdrawn from others] {since}."
    - "Stressors: finances, [lack of social support]."
  Social network:
    - "{He} [goes to church] {often}."
    - "[Spends time with friends] {often}."
    - "{He} [sings in a community choir] and enjoys it."
    - "{He} has [close friends] from work whom {he} sees {often}."
    - "[Volunteers at the library] {often}."
    - "[Has dinner with {his} {relative}] {often}."
  Emotional support:
    - "{He} [confides in] {his} {relative}."
    - "{His} {helper} is [emotionally supportive]."
    - "{He} [can talk to {his} {relative}] when things get hard."
    - "{His} {helper} [listens without judging], which helps."
    - "Gets [emotional support] from {his} {relative}."
  Instrumental support:
    - "{His} {helper} [drives {him} to appointments]."
    - "{His} {helper} [helps with groceries] {often}."
    - "{His} {relative} [fills the pill box] each Sunday."
    - "A {relative} [helps with rent] while {he} is off work."
    - "{His} {helper} [cooks for {him}] {often}."
  General support:
    - "Protective factors include [good social support]."
    - "{He} has a [supportive family]."
    - "Strengths: insight, [strong support system], steady housing."
    - "Feels [well supported] at present."

# Spans that carry an attribute, and so say nothing about the patient.
not_asserted:
  - [Loneliness, negated, "Denies [feeling lonely]."]
  - [Loneliness, negated, "{He} lives alone but is not [lonely]."]
  - [General isolation, negated, "No evidence of [social isolation]."]
  - [Loneliness, hypothetical, "If {he} becomes [lonely] again, {he} will call the clinic."]
  - [General isolation, hypothetical, "Will monitor for [social isolation] after the move."]
  - [Loneliness, other_person, "{His} mother has been [lonely] in the care home."]
  - [General isolation, other_person, "{His} father is [socially isolated] and drinks."]

# Words that tempt an annotator, with the label that they tempt towards. None should be marked.
traps:
  - [Emotional support, "Provided [supportive psychotherapy] for 20 minutes."]
  - [General isolation, "{He} [lives alone] in a second-floor apartment."]
  - [General isolation, "Had an [isolated] episode of dizziness last month."]
  - [Social network, "Scrolls [social media] late into the night."]

openings:
  - "{age} y/o {person} with {problem}, seen for follow-up."
  - "{age}-year-old {person} referred by primary care for {problem}."
  - "Returns after {weeks} weeks. Hx of {problem}."
  - "Video visit. {age} y/o {person} treated for {problem}."

history:
  - "Sleeping about {hours} hours a night, with early waking."
  - "Appetite is fair and weight is stable."
  - "Taking {drug} without side effects."
  - "Missed several doses last week, then restarted."
  - "Concentration at work has slipped."
  - "Two panic attacks since the last visit, both on the bus."
  - "PHQ-9 is {score} today."
  - "Energy is low in the mornings and lifts by noon."
  - "Drinks two beers on weekends; no other substances."
  - "Knee pain limits {his} walking."
  - "Worries about money most days."
  - "Has started walking for half an hour after lunch."
  - "No manic symptoms. No hallucinations."

social:
  - "Works part time in a warehouse."
  - "Retired from the postal service."
  - "Finished two years of college."
  - "On disability for back pain."
  - "Has a cat."
  - "Quit smoking {weeks} years ago."
  - "No firearms at home."

examination:
  - "Alert, cooperative, neatly dressed. Mood \"{mood}\", affect {affect}. Thought process linear. Denies SI/HI."
  - "Good eye contact. Speech normal in rate. Mood \"{mood}\"; affect {affect}. No psychosis. Insight fair."
  - "Appears stated age. Mild psychomotor slowing. Mood \"{mood}\", affect {affect}. No suicidal ideation."

plan:
  - "Continue {drug}."
  - "Return in {weeks} weeks."
  - "Check TSH and CBC."
  - "Reviewed sleep habits."
  - "Referred for CBT."
  - "Crisis plan reviewed."
