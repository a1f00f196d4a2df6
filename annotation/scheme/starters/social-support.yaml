# The categories follow Patra et al. (arXiv 2403.17199). The guideline and lexicon are Goldnote's own,
# written by a language model and not validated on clinical notes: pilot them on yours.
labels:
  - name: Social isolation
    labels:
      - {name: Loneliness, key: 1}
      - {name: No social network, key: 2}
      - {name: No emotional support, key: 3}
      - {name: No instrumental support, key: 4}
      - {name: General isolation, key: 5}
  - name: Social support
    labels:
      - {name: Social network, key: 6}
      - {name: Emotional support, key: 7}
      - {name: Instrumental support, key: 8}
      - {name: General support, key: 9}
  - {name: Probable isolation, key: i}
  - {name: Probable support, key: p}
attributes:
  - {name: Negated, key: n, meaning: negated}
  - {name: Past, key: h, meaning: historical}
  - {name: Hypothetical, key: y, meaning: hypothetical}
  - {name: Someone else, key: o, meaning: other_person}
guideline:
  body: |
    ## The task

    Mark each place where the note **says** that the patient has, or lacks, other people to turn to.
    Do not infer it. "Widowed", "unemployed" and "lives alone" are facts about a life, and say nothing
    by themselves about support.

    ## What to select

    - Select the shortest stretch that makes the point: *felt lonely*, not the whole sentence.
    - Include the helper when the words are together: *daughter drives her to appointments*.
    - Mark every mention, also where the note repeats itself.
    - A note can have both support and isolation.

    ## Attributes

    | attribute | use it when | example |
    |---|---|---|
    | Negated | the note denies the thing | denies feeling *lonely* |
    | Past | it no longer holds | was *isolated* as a teenager |
    | Hypothetical | it is a plan, a wish or a risk | would like to *join a choir* |
    | Someone else | it is not about the patient | her mother is *lonely* |

    A span that is negated, hypothetical or about someone else does not give the note its label.
    *Has no friends* is "No social network" as it stands: do not also mark it negated.

    ## What does not count

    - Care from clinicians: psychotherapy, supportive counselling, a ward group.
    - Isolation for infection control, and "isolated" meaning single, as in *an isolated episode*.
    - The wording of a questionnaire or template, unless the patient's answer is given.

    ## When in doubt

    Use a "Probable" label where the note points one way without saying so. Those labels count towards
    neither support nor isolation. If this guideline does not cover the case, ask a question.
  passages:
    Loneliness: |
      The patient **feels** alone or left out, whoever is around: *felt lonely*, *aches for company*.
      Living alone is not loneliness.
    No social network: |
      Few or no people are in the patient's life: *has no friends*, *estranged from her family*.
    No emotional support: |
      Nobody listens or comforts: *no one to confide in*, *feels that nobody understands him*.
    No instrumental support: |
      Nobody gives needed practical help with transport, meals, money, medicines or care:
      *no one to drive him*.
    General isolation: |
      Isolation or a lack of support is stated, but not its kind: *socially isolated*, *poor social support*.
      Use a more exact label if one fits.
    Social network: |
      The patient sees people or belongs to a group: *meets friends weekly*, *active in her church*.
      Merely having relatives is not enough.
    Emotional support: |
      Someone listens, comforts or encourages: *confides in her sister*. Therapists and other
      clinicians do not count.
    Instrumental support: |
      Someone gives practical help: *son does the shopping*, *neighbour drives her to clinic*.
    General support: |
      Support is stated, but not its kind: *good social support*, *supportive family*.
      Use a more exact label if one fits.
    Probable isolation: |
      The note suggests isolation without stating it: *rarely leaves her room*.
    Probable support: |
      The note suggests support without stating it: *came with his brother*.
  glossary:
    ADLs: activities of daily living
    HHA: home health aide
    SI: suicidal ideation, not social isolation
    SO: significant other
    SW: social worker
lexicon:
  terms:
    - target: Loneliness
      phrases: [lonely, loneliness, lonesome, feels alone, felt alone, feeling alone, feels all alone,
        feels so alone, feels left out, felt left out, longs for company, misses having company]
      exclusions: [loneliness scale, loneliness questionnaire]
    - target: No social network
      ignored_axes: [negated]
      phrases: [no friends, no close friends, few friends, does not have any friends, does not have friends,
        lost touch with friends, lost contact with friends, no social network, limited social network,
        small social network, no social contacts, no family nearby, no contact with family,
        estranged from family, estranged from her family, estranged from his family, knows no one,
        knows nobody]
    - target: No emotional support
      ignored_axes: [negated]
      phrases: [no one to talk to, nobody to talk to, no one to confide in, nobody to confide in,
        no one to turn to, nobody to turn to, no one understands, nobody understands, no one listens,
        nobody listens, no emotional support, lacks emotional support, lack of emotional support,
        little emotional support]
    - target: No instrumental support
      ignored_axes: [negated]
      phrases: [no one to help, nobody to help, no one to drive, nobody to drive, no help at home,
        no one to care for her, no one to care for him, no caregiver, no available caregiver,
        no practical help, no one to pick up, nobody to pick up, no one to check on]
    - target: General isolation
      phrases: [no social support, no support system, poor social support, limited social support,
        little social support, lack of social support, lacks social support, poor support system,
        limited support system, lack of support,
        socially isolated, social isolation, socially withdrawn, social withdrawal, feels isolated,
        increasingly isolated, isolating herself, isolating himself, keeps to herself, keeps to himself]
    - target: Social network
      ignored_axes: [other_person]
      phrases: [close friends, many friends, several friends, good friends, circle of friends, group of friends,
        sees friends, meets friends, time with friends, out with friends, socializes, socialises,
        active social life, attends church, goes to church, senior center, book club, sings in a choir]
    - target: Emotional support
      ignored_axes: [other_person]
      phrases: [emotional support, emotionally supportive, confides in, can confide in, someone to talk to,
        can talk to her, can talk to his, listens to her, listens to him, comforts her, comforts him,
        source of comfort, leans on her, leans on his]
      exclusions: [provided emotional support, emotional support provided, emotional support was provided,
        emotional support animal, emotional support dog]
    - target: Instrumental support
      ignored_axes: [other_person]
      phrases: [drives her to, drives him to, helps with meals, helps with shopping, helps with groceries,
        helps with medications, helps with bills, helps with housework, helps with childcare,
        does the shopping, cooks for her, cooks for him, brings meals, brings groceries,
        manages her medications, manages his medications, pays her rent, pays his rent]
    - target: General support
      ignored_axes: [other_person]
      phrases: [good social support, strong social support, adequate social support, good support system,
        strong support system, family support, supportive family, supportive friends, supportive partner,
        supportive wife, supportive husband, family is supportive, well supported]
      exclusions: [family support group]
