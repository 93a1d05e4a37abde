<?xml version="1.0" encoding="UTF-8"?>
<Ableton MajorVersion="4" MinorVersion="9.5_327">
<LiveSet>
<MasterTrack><DeviceChain><Mixer>
<Tempo><ArrangerAutomation><Events>
<FloatEvent Id="0" Time="-63072000" Value="120" />
<FloatEvent Id="1" Time="4" Value="120" />
<FloatEvent Id="2" Time="4" Value="60" />
<FloatEvent Id="3" Time="7" Value="60" />
<FloatEvent Id="4" Time="8" Value="120" />
</Events></ArrangerAutomation><Manual Value="97" /></Tempo>
<TimeSignature><ArrangerAutomation><Events>
<EnumEvent Id="0" Time="-63072000" Value="201" />
<EnumEvent Id="1" Time="4" Value="200" />
<EnumEvent Id="2" Time="7" Value="302" />
</Events></ArrangerAutomation><Manual Value="201" /></TimeSignature>
</Mixer></DeviceChain></MasterTrack>
<Locators><Locators>
<Locator Id="1"><Time Value="8" /><Name Value="剑 &amp; é" /><Annotation Value="loud" /></Locator>
<Locator Id="0"><Time Value="3" /><Name Value="sword" /><Annotation Value="" /></Locator>
</Locators></Locators>
</LiveSet>
</Ableton>
